// callOnStack(argument, function, top). To whoever walks the stack, `function` is the last frame.

        .text
        .globl  gort_call_on_stack
        .hidden gort_call_on_stack
        .type   gort_call_on_stack, %function
gort_call_on_stack:
        .cfi_startproc
        .cfi_undefined x30
        stp     x29, x30, [sp, #-32]!
        str     x19, [sp, #16]
        mov     x19, sp
        mov     sp, x2
        mov     x29, #0
        blr     x1
        mov     sp, x19
        ldr     x19, [sp, #16]
        ldp     x29, x30, [sp], #32
        ret
        .cfi_endproc
        .size   gort_call_on_stack, . - gort_call_on_stack

        .section .note.GNU-stack, "", %progbits
