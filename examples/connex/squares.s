; Sums i * i over the lanes, then the lane numbers ten times with the hardware loop.
endwhere
ldix r0
mult r0, r0
multlo r1
red r1

vload r2, 0
setlc 9
setlc 9
again:
add r2, r2, r0
ijmpnzdec again
nop
iwrite r2, 0
red r2
