// void spinWithRegisters(const Machine* in, Machine* out, uint32_t xsaveMask, bool spareFlags)
//
// Loads every register and the red zone from `in`, spins until spinStop is set, and stores them in
// `out`. Spinning needs either the flags or rcx, so only one of the two is spared.
// Machine: 15 registers, the flags, 128 bytes of red zone, and at 256 an XSAVE area.

#define REGISTERS rax, rbx, rcx, rdx, rsi, rbp, r8, r9, r10, r11, r12, r13, r14, r15, rdi

        .bss
        .balign 8
        .globl  spinStop
        .hidden spinStop
spinStop:
        .quad   0

        .text
        .globl  spinWithRegisters
spinWithRegisters:
        .irp    r, rbx, rbp, r12, r13, r14, r15, rsi, rdx
        pushq   %\r
        .endr
        leaq    .LspareFlags(%rip), %rax
        leaq    .LspareRcx(%rip), %r8
        testb   %cl, %cl
        cmovzq  %r8, %rax
        pushq   %rax                    // 0: the loop   8: mask   16: out
        movl    %edx, %eax
        xorl    %edx, %edx
        xrstor64 256(%rdi)
        pushq   120(%rdi)
        popfq
        .set    at, 0
        .rept   16
        movq    128+at(%rdi), %rax
        movq    %rax, -128+at(%rsp)
        .set    at, at + 8
        .endr
        .set    at, 0
        .irp    r, REGISTERS
        movq    at(%rdi), %\r
        .set    at, at + 8
        .endr
        jmpq    *(%rsp)

.LspareFlags:
        movq    spinStop(%rip), %rcx
        jrcxz   .LspareFlags
        jmp     1f
.LspareRcx:
        cmpq    $0, spinStop(%rip)
        jz      .LspareRcx

1:      xchgq   %rdi, 16(%rsp)
        .set    at, 0
        .irp    r, REGISTERS
        movq    %\r, at(%rdi)
        .set    at, at + 8
        .endr
        movq    16(%rsp), %rax
        movq    %rax, 112(%rdi)
        .set    at, 0
        .rept   16
        movq    -128+at(%rsp), %rax
        movq    %rax, 128+at(%rdi)
        .set    at, at + 8
        .endr
        pushfq
        popq    120(%rdi)
        movl    8(%rsp), %eax
        xorl    %edx, %edx
        xsave64 256(%rdi)
        cld
        fninit
        addq    $24, %rsp
        .irp    r, r15, r14, r13, r12, rbp, rbx
        popq    %\r
        .endr
        ret

        .section .note.GNU-stack, "", @progbits
