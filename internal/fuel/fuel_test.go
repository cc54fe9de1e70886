package fuel

import (
	"bytes"
	"context"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	w "searchd/internal/testkit/wasmtest"
)

// decoy has the opcodes of loop and global.set, to stand among immediates.
var decoy = bytes.Repeat([]byte{opLoop, opGlobalSet}, 8)

// statement returns random code that ends, leaves the stack alone, and shows
// its work in memory. It may call the functions numbered below callable.
func statement(r *rand.Rand, depth, callable int) w.Code {
	n := func() int32 { return r.Int32N(200) }
	if depth == 0 {
		return w.Do(w.Const(n(), n()), w.Load, w.Const(r.Int32()), w.Add, w.Store)
	}
	inner := func() w.Code { return statement(r, depth-1, callable) }
	vector := w.Do(w.Code{opVector, 12}, decoy)
	switch r.IntN(15) {
	case 0: // a counted loop, long enough at times to empty the tank
		at, turns := 1000+8*int32(depth+10*callable), 1+r.Int32N(4)
		if depth == 1 && callable == 0 && r.IntN(8) == 0 {
			turns = refillAmount + 5
		}
		return w.Do(w.Const(at, turns), w.Store, w.Code{opLoop, emptyBlock}, inner(),
			w.Const(at, at), w.Load, w.Const(1), w.Sub, w.Store, w.Const(at), w.Load, w.Code{0x0d, 0, opEnd})
	case 1: // a loop with a result, under a waiting operand
		return w.Do(w.Const(n()), w.Code{opLoop, i32}, inner(), w.Const(n()), w.Code{opEnd}, w.Store)
	case 2: // br_table out of two blocks
		return w.Do(w.Code{0x02, emptyBlock, 0x02, emptyBlock}, w.Const(n()%4), w.Code{0x0e, 3, 0, 1, 0, 1, opEnd}, inner(), w.Code{opEnd})
	case 3:
		return w.Do(w.Const(n(), n(), n()), w.MemoryFill)
	case 4:
		return w.Do(w.Const(n(), n(), n()), w.Code{opMisc, memoryCopy, 0, 0})
	case 5: // i32x4.add has a two-byte opcode; then a lane is stored
		return w.Do(w.Const(n()), vector, vector, w.Code{opVector, 0xae, 0x01, opVector, 90, 0, opGlobalSet, opLoop})
	case 6: // i8x16.shuffle and extract_lane
		return w.Do(w.Const(n()), vector, vector, w.Code{opVector, 13}, bytes.Repeat([]byte{opLoop}, 16), w.Code{opVector, 22, opLoop}, w.Store)
	case 7: // constants of f64 and f32, and a typed select
		return w.Do(w.Const(n()), w.Code{0x44}, decoy[:8], w.Code{opMisc, 2, 0x43}, decoy[:4], w.Code{0xbc}, w.Const(n()%2), w.Code{0x1c, 1, i32}, w.Store)
	case 8:
		return w.Do(w.Const(n()), w.Code{opGlobalGet, 1}, w.Const(n()), w.Add, w.Code{opGlobalSet, 1, opGlobalGet, 1}, w.Store)
	case 10: // the function's own last local, next to those that are added
		return w.Do(w.Const(n()), w.Code{opLocalGet, 2}, w.Const(n()), w.Add, w.Code{opLocalTee, 2}, w.Store)
	case 11: // an early return, or a branch out of a block
		return w.Do(w.Code{0x02, emptyBlock}, w.Const(n()%2), w.Code{0x0d, 0}, w.Const(n()/190), w.If(w.Code{0x0f}), inner(), w.Code{opEnd})
	case 12:
		return w.Do(w.Const(n()), w.GrowTable(0, 0), w.Store)
	case 13:
		return dispatching(r, int32(2000+8*(depth+10*callable)), inner)
	case 9:
		if callable > 0 {
			return w.Call(r.IntN(callable))
		}
	}
	return w.Do(inner(), inner())
}

// dispatching returns a loop around a switch, as Go compiles a function, whose
// cases jump back and forth until the count at an address runs out.
func dispatching(r *rand.Rand, at int32, inner func() w.Code) w.Code {
	cases := 1 + r.IntN(4)
	code := w.Do(w.Const(at, 6), w.Store, w.Code{opBlock, emptyBlock, opLoop, emptyBlock},
		bytes.Repeat([]byte{opBlock, emptyBlock}, cases), w.Code{opLocalGet, 0, opBrTable, 5})
	for range 5 + 1 {
		// One label in so many leaves the loop.
		label := r.IntN(cases + 1)
		code = append(code, byte(label+label/cases))
	}
	for open := byte(cases - 1); open != 0xff; open-- {
		spend := w.Do(w.Const(at, at), w.Load, w.Const(1), w.Sub, w.Store, w.Const(at), w.Load, w.Const(0), w.Code{opI32LtS, 0x0d, open + 1})
		// The value may lie outside the table, and the local may not be the switch's.
		jump := w.Do(w.Const(r.Int32N(7)-1), w.Code{opLocalSet, byte(r.IntN(8) / 7), opBr, open + 1})
		code = w.Do(code, w.Code{opEnd}, spend, inner(), w.Const(min(1, r.Int32N(4))), w.If(jump))
	}
	return w.Do(code, w.Code{opEnd, opEnd})
}

func TestOnlyAForwardJumpSkipsItsDispatch(t *testing.T) {
	jump := func(to int32, depth byte) w.Code { return w.Do(w.Const(to), w.Code{opLocalSet, 0, opBr, depth}) }
	body := w.Do(w.Code{opLoop, emptyBlock}, bytes.Repeat([]byte{opBlock, emptyBlock}, 3), w.Code{opLocalGet, 0, opBrTable, 3, 0, 1, 2, 2, opEnd},
		jump(2, 2), jump(0, 2), w.Code{opEnd, opEnd, opEnd})
	guarded := rewrite(t, w.Module{Funcs: []w.Func{{Locals: 1, Body: body}}}.Bytes())
	if !bytes.Contains(guarded, w.Do(jump(2, 1), jump(0, 2))) {
		t.Errorf("got % x", guarded)
	}
}

func randomModule(seed uint64) []byte {
	r := rand.New(rand.NewPCG(seed, 0))
	m := w.Module{Globals: 2, Tables: []int{3}, Data: "some data"}
	for i := range 3 {
		m.Funcs = append(m.Funcs, w.Func{Locals: 3, Body: w.Do(statement(r, 3, i), statement(r, 3, i), statement(r, 1, i))})
	}
	m.Funcs[2].Name, m.Start = "run", r.IntN(2)
	return m.Bytes()
}

func newRuntime(t testing.TB, config wazero.RuntimeConfig) wazero.Runtime {
	runtime := wazero.NewRuntimeWithConfig(context.Background(), config)
	t.Cleanup(func() { _ = runtime.Close(context.Background()) })
	return runtime
}

func instantiate(t *testing.T, runtime wazero.Runtime, wasm []byte) api.Module {
	t.Helper()
	m, err := runtime.InstantiateWithConfig(t.Context(), wasm, wazero.NewModuleConfig().WithName("").WithStartFunctions())
	if err != nil {
		t.Fatal(err)
	}
	if stack, ok := m.ExportedGlobal(Stack).(api.MutableGlobal); ok {
		stack.Set(1 << 30)
	}
	if start := m.ExportedFunction(Start); start != nil {
		if _, err := start.Call(t.Context()); err != nil {
			t.Fatal(err)
		}
	}
	return m
}

func rewrite(t *testing.T, wasm []byte) []byte {
	t.Helper()
	guarded, err := Rewrite(wasm, 100)
	if err != nil {
		t.Fatal(err)
	}
	return guarded
}

func FuzzARewrittenModuleComputesWhatItsOriginalDoes(f *testing.F) {
	for seed := range uint64(150) {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, seed uint64) {
		memoryAfter := func(config wazero.RuntimeConfig, wasm []byte) []byte {
			m := instantiate(t, newRuntime(t, config), wasm)
			if _, err := m.ExportedFunction("run").Call(t.Context()); err != nil {
				t.Fatal(err)
			}
			memory, _ := m.Memory().Read(0, m.Memory().Size())
			return memory
		}
		original := randomModule(seed)
		if !bytes.Equal(memoryAfter(wazero.NewRuntimeConfigInterpreter(), original), memoryAfter(wazero.NewRuntimeConfig(), rewrite(t, original))) {
			t.Error("the memories differ")
		}
	})
}

// FuzzRewriteKeepsAModuleValid also shows that no bytes make Validate or Rewrite
// panic, or run out of memory.
func FuzzRewriteKeepsAModuleValid(f *testing.F) {
	for seed := range uint64(10) {
		f.Add(randomModule(seed))
	}
	// A table, and segments of elements and of data in several forms.
	f.Add([]byte(header + "\x04\x04\x01\x70\x00\x01\x05\x03\x01\x00\x01" +
		"\x09\x0f\x03\x00\x41\x00\x0b\x00\x01\x00\x00\x05\x70\x01\xd0\x70\x0b\x0b\x04\x01\x01\x01a"))
	f.Fuzz(func(t *testing.T, wasm []byte) {
		guarded, err := Rewrite(wasm, 100)
		if Validate(wasm) != nil || err != nil {
			return
		}
		if _, err := newRuntime(t, wazero.NewRuntimeConfigInterpreter()).CompileModule(t.Context(), guarded); err != nil {
			t.Errorf("a valid module became invalid: %v", err)
		}
	})
}

func TestACountThatWouldExhaustMemoryIsRefused(t *testing.T) {
	const memory, huge = "\x05\x03\x01\x00\x01", "\xff\xff\xff\xff\x0f"
	locals := func(functions, each int) string {
		return string(w.Module{Funcs: slices.Repeat([]w.Func{{Locals: each}}, functions)}.Bytes()[len(header):])
	}
	for want, sections := range map[string]string{
		"4294967295 types":             "\x01\x05" + huge + memory,
		"4294967295 parameters":        "\x01\x07\x01\x60" + huge + memory,
		"4294967295 functions":         "\x03\x05" + huge + memory,
		"4294967295 tables":            "\x04\x05" + huge + memory,
		"4294967295 elements":          memory + "\x09\x08\x01\x01\x00" + huge,
		"4294967295 data segments":     memory + "\x0b\x05" + huge,
		"cut short":                    memory + "\x0b\x07\x01\x01" + huge,
		"50001 locals in one function": locals(1, maxLocals+1),
		"10050000 locals":              locals(maxAllLocals/maxLocals+1, maxLocals),
	} {
		if err := Validate([]byte(header + sections)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	// The names of functions are in a custom section, which is never decoded.
	for _, sections := range []string{locals(1, maxLocals), memory + "\x00\x0c\x04name\x01\x05" + huge} {
		if err := Validate([]byte(header + sections)); err != nil {
			t.Error(err)
		}
	}
}

func TestAStoppedGuestTrapsWithinOneTank(t *testing.T) {
	count := w.Do(w.Const(0, 0), w.Load, w.Const(1), w.Add, w.Store)
	for name, c := range map[string]struct {
		body w.Code
		most uint32
	}{
		"loop":            {w.Forever(count), refillAmount + 1},
		"calls in a loop": {w.Forever(count, w.Call(0)), refillAmount/2 + 1},
		"recursion":       {w.Do(count, w.Call(1)), refillAmount + 1},
		"bulk":            {w.Forever(count, w.Const(8, 0, 1<<15), w.MemoryFill), refillAmount>>(15-bulkShift) + 1},
	} {
		wasm := w.Module{Funcs: []w.Func{{Name: "fill"}, {Name: "run", Body: c.body}}}.Bytes()
		m := instantiate(t, newRuntime(t, wazero.NewRuntimeConfig()), rewrite(t, wasm))
		if _, err := m.ExportedFunction("fill").Call(t.Context()); err != nil {
			t.Fatal(err)
		}
		m.ExportedGlobal(Stop).(api.MutableGlobal).Set(1)
		_, err := m.ExportedFunction("run").Call(t.Context())
		turns, _ := m.Memory().ReadUint32Le(0)
		if err == nil || !strings.Contains(err.Error(), "unreachable") || turns > c.most || turns < c.most/2 {
			t.Errorf("%s: %d turns, want about %d; error %v", name, turns, c.most, err)
		}
	}
}

func TestWhatCouldEscapeTheMeterIsRefused(t *testing.T) {
	with := func(code ...byte) []byte { return w.Module{Globals: 1, Funcs: []w.Func{{Body: code}}}.Bytes() }
	const memory = header + "\x05\x03\x01\x00\x01"
	for want, wasm := range map[string][]byte{
		"global 1, and has only 1": with(opI32Const, 0, opGlobalSet, 1),
		"global 0, and has only 0": []byte(memory + "\x07\x05\x01\x01g\x03\x00"),
		"local 0, and has only 0":  with(opI32Const, 0, opLocalSet, 0),
		"instruction 0x12":         with(0x12, 0), // return_call
		"instruction 0x1f":         with(opTryTable, emptyBlock, 0, opEnd),
		"section 13":               w.Module{Tags: 1}.Bytes(),
		"instruction 0xfe":         with(0xfe, 1, 2, 0),
		"vector instruction":       with(opVector, 0xae, opLoop),
		"type 0x63":                with(opLoop, 0x63, 0, opEnd),
		"reserved name":            w.Module{Funcs: []w.Func{{Name: Stop}}}.Bytes(),
		`imports "env.g"`:          []byte(header + "\x02\x0a\x01\x03env\x01g\x03\x7f\x00"),
		"no memory":                []byte(header),
		"section 5 is repeated":    []byte(memory + memory[len(header):]),
		"cut short":                []byte(memory + "\x06\x01\x01"),
		"not a core WebAssembly":   []byte("\x00asm\x0d\x00\x01\x00"),
		"longer than its content":  []byte(memory + "\x07\x02\x00\x00"),
	} {
		if _, err := Rewrite(wasm, 100); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAGuestTrapsOnceItsWorkIsDone(t *testing.T) {
	const steps, fill = 10 * refillAmount, 16 << 20
	count := w.Do(w.Const(0, 0), w.Load, w.Const(1), w.Add, w.Store)
	// One clause catches all, and branches to the loop's header.
	throwing := w.Do(w.Code{opLoop, emptyBlock, opTryTable, emptyBlock, 1, 2, 0}, count, w.Code{opThrow, 0, opEnd, opEnd})
	for name, c := range map[string]struct {
		body  w.Code
		turns uint32
	}{
		"loop":                     {w.Forever(count), steps},
		"bulk of more than a tank": {w.Forever(count, w.Const(8, 0, fill), w.MemoryFill), steps/(fill>>bulkShift) + 1},
		"throwing":                 {throwing, steps / tryCost},
	} {
		wasm := w.Module{Pages: 300, Tags: 1, Funcs: []w.Func{{Name: "run", Body: c.body}}}.Bytes()
		guarded, err := RewriteWithExceptions(wasm, 100)
		if err != nil {
			t.Fatal(err)
		}
		config := wazero.NewRuntimeConfig().WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling)
		m := instantiate(t, newRuntime(t, config), guarded)
		work := m.ExportedGlobal(Work).(api.MutableGlobal)
		work.Set(steps)
		_, err = m.ExportedFunction("run").Call(t.Context())
		turns, _ := m.Memory().ReadUint32Le(0)
		if err == nil || int64(work.Get()) >= 0 || turns > c.turns || turns < c.turns/2 {
			t.Errorf("%s: %d turns, want about %d; error %v", name, turns, c.turns, err)
		}
	}
}
