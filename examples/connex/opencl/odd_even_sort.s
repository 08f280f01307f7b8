; odd_even_sort.cl by hand, for one work-group: sorts row 0, one value a lane, at 128 lanes.
; A pair that is out of order exchanges its values by the bits in which they differ.
        endwhere
        ldix r0
        vload r1, 1
        and r3, r0, r1          ; 1 in the lanes that lead a pair in odd phases,
        xor r2, r3, r1          ; and in even phases
        vload r4, 127
        lt r4, r0, r4
        and r3, r3, r4          ; the last lane has no partner
        iread r0, 0
        setlc 63
        cellshl r0, r1
        nop
phases: ldsh r4                 ; the right neighbour
        lt r5, r4, r0
        and r5, r5, r2
        xor r4, r4, r0
        mult r4, r5
        multlo r4               ; the bits to flip, or 0
        cellshr r4, r1
        xor r0, r0, r4
        ldsh r4
        xor r0, r0, r4
        cellshl r0, r1
        nop
        ldsh r4
        lt r5, r4, r0
        and r5, r5, r3
        xor r4, r4, r0
        mult r4, r5
        multlo r4
        cellshr r4, r1
        xor r0, r0, r4
        ldsh r4
        xor r0, r0, r4
        cellshl r0, r1
        ijmpnzdec phases        ; fills the shift's slot
        nop
        iwrite r0, 0
        red r0                  ; tells the host that the row is ready
