package main

import (
	"fmt"
	"go/token"
	"go/types"
	"slices"
)

// A function is the kernel that is being emitted.
type function struct {
	slots  map[string]slot
	labels int
	taken  registers
}

// A slot is where the caller's stack has an argument or a result.
type slot struct {
	offset int64
	move   string // the instruction that moves it to or from a general register
}

var current function

// kernel starts a function. Its results must have names.
func kernel(name, signature, doc string) {
	parsed, err := types.Eval(token.NewFileSet(), nil, token.NoPos, signature)
	if err != nil {
		panic(err)
	}
	current = function{slots: map[string]slot{}}
	s := parsed.Type.(*types.Signature)
	size := layOut(s.Params(), 0)
	if s.Results().Len() > 0 {
		size = layOut(s.Results(), roundUp(size, 8))
	}
	name += "NEON"
	declaration := "func " + name + signature[len("func"):]
	fmt.Fprintf(&out.stubs, "\n// %s %s\n//\n//go:noescape\n%s\n", name, doc, declaration)
	fmt.Fprintf(&out.code, "\n// %s\nTEXT ·%s(SB), NOSPLIT, $0-%d\n", declaration, name, size)
}

// layOut gives slots to variables from offset on, and returns where they end.
func layOut(variables *types.Tuple, offset int64) int64 {
	sizes := types.SizesFor("gc", "arm64")
	for v := range variables.Variables() {
		offset = roundUp(offset, sizes.Alignof(v.Type()))
		size := sizes.Sizeof(v.Type())
		if _, isSlice := v.Type().(*types.Slice); isSlice {
			current.slots[v.Name()+"_base"] = slot{offset, "MOVD"}
			current.slots[v.Name()+"_len"] = slot{offset + 8, "MOVD"}
		} else {
			current.slots[v.Name()] = slot{offset, map[int64]string{1: "MOVBU", 4: "MOVWU", 8: "MOVD"}[size]}
		}
		offset += size
	}
	return offset
}

func roundUp(n, unit int64) int64 { return (n + unit - 1) / unit * unit }

func onStack(name string) string {
	s, ok := current.slots[name]
	if !ok {
		panic("the kernel has no argument " + name)
	}
	return fmt.Sprintf("%s+%d(FP)", name, s.offset)
}

// asm emits one line for Go's assembler.
func asm(format string, operands ...any) { fmt.Fprintf(&out.code, "\t"+format+"\n", operands...) }

func ret() { asm("RET") }

// arg loads an argument into a new register.
func arg(name string) gp {
	r := newGP()
	asm("%s %s, %v", current.slots[name].move, onStack(name), r)
	return r
}

func base(slice string) gp   { return arg(slice + "_base") }
func length(slice string) gp { return arg(slice + "_len") }

// argInLanes loads an argument of 32 bits into every lane of a new register.
func argInLanes(name string) vec {
	v := newVec(1)
	asm("FMOVS %s, %s", onStack(name), v.scalar())
	DUP(v, v, 0)
	return v
}

func setResult(name string, r gp) { asm("MOVD %v, %s", r, onStack(name)) }

func newLabel(name string) string {
	current.labels++
	return fmt.Sprint(name, current.labels)
}

func place(label string) { fmt.Fprintf(&out.code, "%s:\n", label) }

// countDown emits body once, and again for as long as left is positive after step is taken off.
func countDown(left gp, step int, body func()) {
	loop := newLabel("loop")
	place(loop)
	scoped(body)
	asm("SUBS $%d, %v", step, left)
	asm("BGT %s", loop)
}

// table returns a new register that points to read-only words, which are emitted once in a file.
func table(name string, words []uint32) gp {
	if !out.tables[name] {
		out.tables[name] = true
		fmt.Fprintf(&out.data, "\nGLOBL %s<>(SB), RODATA|NOPTR, $%d\n", name, 4*len(words))
		for i, pair := range slices.Collect(slices.Chunk(words, 2)) {
			fmt.Fprintf(&out.data, "DATA %s<>+%d(SB)/8, $0x%08x%08x\n", name, 8*i, pair[1], pair[0])
		}
	}
	p := newGP()
	asm("MOVD $%s<>(SB), %v", name, p)
	return p
}
