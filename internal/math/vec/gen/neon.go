package main

import (
	"fmt"
	"strings"

	"github.com/mmcloughlin/avo/gotypes"
)

// neon emits arm64 assembly, which avo does not cover. Registers are given by
// number: R0 to R15 and V0 to V31.
type neon struct {
	strings.Builder
	signature *gotypes.Signature
	labels    int
	frame     int // bytes of stack that the kernel uses
}

func neonVersions(k kernel) []version {
	switch {
	case k.neon == nil:
		return nil
	case k.dotProduct:
		return []version{{"NEON", "neonDot"}}
	}
	return []version{{"NEON", "neon"}}
}

func assembleNEON() []byte {
	out := []byte("//go:build !purego\n")
	for _, k := range kernels {
		if k.neon == nil {
			continue
		}
		signature, err := gotypes.ParseSignature("func" + k.signature)
		check(err)
		g := &neon{signature: signature}
		k.neon(g)
		out = fmt.Appendf(out, "\n// func %sNEON%s\nTEXT ·%[1]sNEON(SB), $%[3]d-%d\n%s\tRET\n",
			k.name, k.signature, g.frame, signature.Bytes(), g.String())
	}
	return out
}

func (g *neon) emit(format string, args ...any) { fmt.Fprintf(g, "\t"+format+"\n", args...) }

// An encoded instruction works on four 32-bit lanes. Go's assembler lacks most of them.
type encoded struct {
	name string
	bits uint32
}

var (
	fadd   = encoded{"fadd", 0x4e20d400}
	fsub   = encoded{"fsub", 0x4ea0d400}
	fmul   = encoded{"fmul", 0x6e20dc00}
	fmla   = encoded{"fmla", 0x4e20cc00}
	fmaxnm = encoded{"fmaxnm", 0x4e20c400}
	fminnm = encoded{"fminnm", 0x4ea0c400}
	fcmgt  = encoded{"fcmgt", 0x6ea0e400}
	fabs   = encoded{"fabs", 0x4ea0f800}
	fneg   = encoded{"fneg", 0x6ea0f800}
	fsqrt  = encoded{"fsqrt", 0x6ea1f800}
	ucvtf  = encoded{"ucvtf", 0x6e21d800}
	scvtf  = encoded{"scvtf", 0x4e21d800}
	smin   = encoded{"smin", 0x4ea06c00}
	smax   = encoded{"smax", 0x4ea06400}
	sdot   = encoded{"sdot", 0x4e809400}
)

// do emits an encoded instruction. Operands are in Arm's order: do(fsub, d, a, b) is d = a-b.
func (g *neon) do(instruction encoded, registers ...int) {
	var names []string
	for i, r := range registers {
		instruction.bits |= uint32(r) << []int{0, 5, 16}[i]
		names = append(names, fmt.Sprint("v", r))
	}
	g.emit("WORD $%#x // %s %s", instruction.bits, instruction.name, strings.Join(names, ", "))
}

// Arguments.

func (g *neon) param(name string) gotypes.Component { return g.signature.Params().Lookup(name) }

func (g *neon) pointer(r int, name string) {
	g.emit("MOVD %s, R%d", address(g.param(name).Base()).Asm(), r)
}
func (g *neon) length(r int, name string) {
	g.emit("MOVD %s, R%d", address(g.param(name).Len()).Asm(), r)
}
func (g *neon) integer(r int, name string) { g.emit("MOVD %s, R%d", address(g.param(name)).Asm(), r) }

// stride loads a count of 32-bit values as a count of bytes.
func (g *neon) stride(r int, name string) {
	g.integer(r, name)
	g.emit("LSL $2, R%d", r)
}

func (g *neon) broadcast(v int, name string) {
	g.emit("FMOVS %s, F%d", address(g.param(name)).Asm(), v)
	g.emit("VDUP V%d.S[0], V%[1]d.S4", v)
}

// Control flow.

func (g *neon) label() string {
	g.labels++
	return fmt.Sprint("l", g.labels)
}

func (g *neon) mark(label string) { fmt.Fprintf(g, "%s:\n", label) }

// while emits for ; Rn >= step; Rn -= step { body }.
func (g *neon) while(n, step int, body func()) {
	loop, done := g.label(), g.label()
	g.emit("SUBS $%d, R%d", step, n)
	g.emit("BLT %s", done)
	g.mark(loop)
	body()
	g.emit("SUBS $%d, R%d", step, n)
	g.emit("BGE %s", loop)
	g.mark(done)
	g.emit("ADD $%d, R%d", step, n)
}

// Vectors. A quad is four consecutive registers: 16 lanes.

func quad(v int) string { return fmt.Sprintf("[V%d.S4, V%d.S4, V%d.S4, V%d.S4]", v, v+1, v+2, v+3) }

// loadQuad loads from Rr, and moves Rr past what it read.
func (g *neon) loadQuad(v, r int) { g.emit("VLD1.P 64(R%d), %s", r, quad(v)) }

// zero clears n registers, starting at v.
func (g *neon) zero(v, n int) {
	for i := v; i < v+n; i++ {
		g.emit("VMOVI $0, V%d.B16", i)
	}
}

func (g *neon) move(dst, src int) { g.emit("VMOV V%d.B16, V%d.B16", src, dst) }

// bitwise emits dst = a op b.
func (g *neon) bitwise(op string, dst, a, b int) {
	g.emit("%s V%d.B16, V%d.B16, V%d.B16", op, b, a, dst)
}

func (g *neon) constant(v int, bits uint32) {
	g.emit("MOVW $%#x, R15", bits)
	g.emit("VDUP R15, V%d.S4", v)
}
