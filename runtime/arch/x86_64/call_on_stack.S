// callOnStack(argument, function, top). To whoever walks the stack, `function` is the last frame.

        .text
        .globl  gort_call_on_stack
        .hidden gort_call_on_stack
        .type   gort_call_on_stack, @function
gort_call_on_stack:
        .cfi_startproc
        .cfi_undefined %rip
        pushq   %rbp
        pushq   %rbx
        movq    %rsp, %rbx
        movq    %rdx, %rsp
        xorl    %ebp, %ebp
        callq   *%rsi
        movq    %rbx, %rsp
        popq    %rbx
        popq    %rbp
        ret
        .cfi_endproc
        .size   gort_call_on_stack, . - gort_call_on_stack

        .section .note.GNU-stack, "", @progbits
