// asyncPreempt: a call that the interrupted code never made, so it must change nothing.
//
// On entry the signal handler has stepped over the red zone and pushed the interrupted PC. Only the
// registers that a C function may change are saved; the rest survive by the calling convention.
// APX's r16 to r31 are part of what XSAVE saves.

        .text
        .globl  gort_async_preempt
        .hidden gort_async_preempt
        .type   gort_async_preempt, @function
gort_async_preempt:
        .cfi_startproc
        .cfi_signal_frame               // the saved PC is an instruction to run, not a return address
        .cfi_def_cfa %rsp, 136
        .cfi_offset %rip, -136
        pushq   %rbp
        .cfi_adjust_cfa_offset 8
        .cfi_offset %rbp, -144
        movq    %rsp, %rbp
        .cfi_def_cfa_register %rbp
        pushfq
        pushq   %rax
        pushq   %rcx
        pushq   %rdx
        pushq   %rsi
        pushq   %rdi
        pushq   %r8
        pushq   %r9
        pushq   %r10
        pushq   %r11

        subq    gort_xsave_size(%rip), %rsp
        andq    $-64, %rsp
        xorl    %eax, %eax              // XSAVE leaves most of the header alone; XRSTOR wants zeros
        .irp    offset, 512, 520, 528, 536, 544, 552, 560, 568
        movq    %rax, \offset(%rsp)
        .endr
        movl    gort_xsave_mask(%rip), %eax
        movl    gort_xsave_mask+4(%rip), %edx
        xsave64 (%rsp)

        cld                             // the state that a C function expects
        fninit
        testb   $4, %al
        jz      1f
        vzeroupper
1:      call    gort_preempted

        movl    gort_xsave_mask(%rip), %eax
        movl    gort_xsave_mask+4(%rip), %edx
        xrstor64 (%rsp)
        leaq    -80(%rbp), %rsp
        popq    %r11
        popq    %r10
        popq    %r9
        popq    %r8
        popq    %rdi
        popq    %rsi
        popq    %rdx
        popq    %rcx
        popq    %rax
        popfq
        popq    %rbp
        .cfi_def_cfa %rsp, 136
        .cfi_restore %rbp
        ret     $128                    // back over the red zone, flags untouched
        .cfi_endproc
        .size   gort_async_preempt, . - gort_async_preempt

        .section .note.GNU-stack, "", @progbits
