; ssd.cl by hand, for n = 1024 at 128 lanes. a is in rows 0 to 7, and b in rows 8 to 15.
; The result replaces a.
        endwhere
        vload r0, 0             ; the row of a
        vload r1, 1
        setlc 7
        iread r8, 8
        iread r9, 9
        iread r10, 10
        iread r11, 11
        iread r12, 12
        iread r13, 13
        iread r14, 14
        iread r15, 15
rows:   read r2, r0
        sub r3, r2, r8
        mult r3, r3
        multlo r4
        sub r3, r2, r9
        mult r3, r3
        multlo r3
        add r4, r4, r3
        sub r3, r2, r10
        mult r3, r3
        multlo r3
        add r4, r4, r3
        sub r3, r2, r11
        mult r3, r3
        multlo r3
        add r4, r4, r3
        sub r3, r2, r12
        mult r3, r3
        multlo r3
        add r4, r4, r3
        sub r3, r2, r13
        mult r3, r3
        multlo r3
        add r4, r4, r3
        sub r3, r2, r14
        mult r3, r3
        multlo r3
        add r4, r4, r3
        sub r3, r2, r15
        mult r3, r3
        multlo r3
        add r4, r4, r3
        nop
        write r4, r0
        add r0, r0, r1
        ijmpnzdec rows
        nop
        red r0                  ; tells the host that the rows are ready
