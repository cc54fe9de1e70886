package tensors

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"searchd/internal/testkit/check"
	"searchd/internal/testkit/tinybert"
)

// The handles that newWorker opens.
const (
	matrix = iota + 1 // 3 by 2
	pair              // 1 by 2
	triple            // 1 by 3
	large             // 1024 by 256
)

const memorySize = 256

func newWorker(t *testing.T) (*Worker, Memory) {
	dir := tinybert.Write(t, map[string]string{"w": tinybert.Safetensors(map[string]tinybert.Tensor{
		"matrix": {Shape: []int{3, 2}, Values: []float32{1, 2, 3, 4, 5, 6}},
		"pair":   {Shape: []int{2}, Values: []float32{7, 8}},
		"triple": {Shape: []int{3}, Values: []float32{10, 20, 30}},
		"large":  {Shape: []int{1024, 256}, Values: make([]float32, 1024*256)},
	}, "F32")})
	w := NewWeights(func(name string) (*os.File, int64, error) {
		f, err := os.Open(filepath.Join(dir, name))
		check.NoError(t, err)
		info, err := f.Stat()
		check.NoError(t, err)
		return f, info.Size(), nil
	})
	t.Cleanup(func() { check.NoError(t, w.Close()) })
	for i, name := range []string{"matrix", "pair", "triple", "large", "matrix"} {
		if handle, _, _, err := w.Tensor("w", name); err != nil || int(handle) != i%4+1 {
			t.Fatalf("%s has the handle %d, %v", name, handle, err)
		}
	}
	return &Worker{Weights: w}, make(Memory, memorySize)
}

func (m Memory) put(values ...uint32) Memory {
	for i, v := range values {
		binary.LittleEndian.PutUint32(m[4*i:], v)
	}
	return m
}

func TestAStackServesEveryKernelAsOneTensor(t *testing.T) {
	k, m := newWorker(t)
	want := func(address uint32, values ...float32) {
		t.Helper()
		if got, err := m.Floats(address, uint32(len(values))); err != nil || !slices.Equal(got, values) {
			t.Errorf("got %v, %v; want %v", got, err, values)
		}
	}
	stack, err := k.Weights.Stack(m.put(matrix, pair), 0, 2)
	check.NoError(t, err)
	check.NoError(t, k.Gather(m.put(3, 1), 16, 0, 2, stack, store))
	check.NoError(t, k.Gather(m.put(0, 0), 16, 0, 2, stack, accumulate))
	want(16, 8, 10, 4, 6)
	check.NoError(t, k.Mean(m, 32, 16, 2, 2))
	want(32, 6, 8)
	check.NoError(t, k.MatMul(m, 40, 32, 1, stack, 0, store))
	want(40, 22, 50, 78, 106)
	check.NoError(t, k.MatMul(m, memorySize-12, 32, 1, matrix, triple, store))
	want(memorySize-12, 32, 70, 108)
}

func TestABadArgumentIsNamed(t *testing.T) {
	k, m := newWorker(t)
	_, unequal := k.Weights.Stack(m.put(matrix, triple), 0, 2)
	for words, err := range map[string]error{
		"equally many columns":    unequal,
		"outside the memory":      k.MatMul(m, memorySize-8, 0, 1, matrix, 0, store),
		"multiple of 4":           k.MatMul(m, 66, 0, 1, matrix, 0, store),
		"overlaps":                k.MatMul(m, 4, 0, 1, matrix, 0, store),
		"not the handle":          k.MatMul(m, 64, 0, 1, 99, 0, store),
		"bias has 2 values":       k.MatMul(m, 64, 0, 1, matrix, pair, store),
		"then is 3":               k.MatMul(m, 64, 0, 1, matrix, 0, 3),
		"then is 2":               k.Gather(m, 64, 0, 1, matrix, gelu),
		"id 3 is outside":         k.Gather(m.put(3), 64, 0, 1, matrix, store),
		"epsilon is NaN":          k.LayerNorm(m, 0, 1, pair, pair, float32(math.NaN())),
		"gain has 6 values":       k.LayerNorm(m, 0, 1, matrix, pair, 0),
		"rows is 0":               k.Mean(m, 64, 0, 0, 1),
		"rows is 8193":            k.Attention(m, 64, 0, maxRows+1, 1, 1, 0, 0, 0),
		"head_size is 2147483648": k.Attention(m, 64, 0, 1, 2, 1<<31, 0, 0, 0),
		"distances is 2":          k.Attention(m, 64, 0, 1, 1, 1, 0, 128, 2),
		"must be even":            k.Rotate(m, 0, 1, 1, 3, 10),
		"base is 0":               k.Rotate(m, 0, 1, 1, 2, 0),
		"rough is 2":              k.GatedGELU(m, 64, 0, 1, 1, 2),
	} {
		if err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("got %v, want %q", err, words)
		}
	}
}

func TestNoArgumentsPanicOrReachPastTheMemory(t *testing.T) {
	k, _ := newWorker(t)
	whole := make(Memory, 2*memorySize)
	m := whole[:memorySize]
	random := rand.New(rand.NewPCG(1, 1))
	values := []uint32{0, 0, 1, 1, 1, 2, 2, 3, 4, 8, 64, 128, memorySize - 8, memorySize - 4, memorySize, maxRows, 1 << 30, 1 << 31, math.MaxUint32 - 3}
	a := func() uint32 { return values[random.IntN(len(values))] }
	for name, kernel := range map[string]func() error{
		"stack":              func() error { _, err := k.Weights.Stack(m.put(a(), a(), a()), a(), a()); return err },
		"gather":             func() error { return k.Gather(m.put(a(), a()), a(), a(), a(), a(), a()) },
		"matmul":             func() error { return k.MatMul(m, a(), a(), a(), a(), a(), a()) },
		"layer_norm":         func() error { return k.LayerNorm(m, a(), a(), a(), a(), 0.5) },
		"attention":          func() error { return k.Attention(m, a(), a(), a(), a(), a(), a(), 0, 0) },
		"attention_relative": func() error { return k.Attention(m, 128, 0, a(), a(), a(), a(), a(), a()) },
		"matmul_int8":        func() error { return k.MatMulInt8(m, a(), a(), a(), a(), a(), a()) },
		"gated_gelu":         func() error { return k.GatedGELU(m, a(), a(), a(), a(), a()) },
		"rotate":             func() error { return k.Rotate(m, a(), a(), a(), a(), 10) },
		"mean":               func() error { return k.Mean(m, a(), a(), a(), a()) },
	} {
		accepted := 0
		for range 30_000 {
			if kernel() == nil {
				accepted++
			}
		}
		if accepted == 0 || slices.Max(whole[memorySize:]) != 0 {
			t.Errorf("%s accepted %d calls, and left %v past the end", name, accepted, whole[memorySize:])
		}
	}
}

func TestStackingCannotFillTheHostsMemory(t *testing.T) {
	k, _ := newWorker(t)
	m := make(Memory, 1<<20)
	for count := uint32(1); count <= maxStacked; count++ {
		stack, err := k.Weights.Stack(m.put(slices.Repeat([]uint32{large}, maxStacked)...), 0, count)
		check.NoError(t, err)
		if err := k.MatMul(m, 4096, 1024, 1, stack, 0, store); err != nil {
			if count < 4 || !strings.Contains(err.Error(), "size of their files") {
				t.Fatalf("a stack of %d: %v", count, err)
			}
			return
		}
	}
	t.Fatal("136 copies of a tensor were made")
}
