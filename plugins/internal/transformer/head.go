package transformer

import (
	"fmt"
	"math"
	"strings"

	"searchd/plugins/sdk"
)

// A step is part of a model's head, and works on a sequence's one vector. It is always in
// float32, as it costs next to nothing.
type step struct {
	kind    stepKind
	in, out int
	// file and name find its tensors.
	file, name string
	activation func(float64) float64
	epsilon    float32

	affine
	result []float32
}

type stepKind int

const (
	linear stepKind = iota
	layerNorm
	normalise
)

var activations = map[string]func(float64) float64{
	"identity": nil,
	"tanh":     math.Tanh,
	"relu":     func(x float64) float64 { return max(x, 0) },
	"gelu":     func(x float64) float64 { return x * (1 + math.Erf(x/math.Sqrt2)) / 2 },
	"silu":     func(x float64) float64 { return x / (1 + math.Exp(-x)) },
	"sigmoid":  func(x float64) float64 { return 1 / (1 + math.Exp(-x)) },
}

func (m *Model) addLinear(file, name string, out int, activation string) error {
	function, known := activations[strings.ToLower(activation)]
	if !known {
		return fmt.Errorf("the model's head has the activation %q, and only Identity, Tanh, ReLU, GELU, SiLU and Sigmoid are supported", activation)
	}
	m.head = append(m.head, step{kind: linear, in: m.Width(), out: out, file: file, name: name, activation: function})
	return nil
}

func (m *Model) addNorm(file, name string, epsilon float32) {
	m.head = append(m.head, step{kind: layerNorm, out: m.Width(), file: file, name: name, epsilon: epsilon})
}

func (s *step) load(l *loader) {
	l.file, l.prefix, l.biasOptional = s.file, "", true
	switch s.kind {
	case linear:
		s.affine = l.linear(s.name, s.out, s.in)
	case layerNorm:
		s.affine = l.norm(s.name, s.out)
	}
}

// apply may overwrite x. Its result lasts until the next call.
func (s *step) apply(x []float32) []float32 {
	switch s.kind {
	case normalise:
		Normalise(x)
	case layerNorm:
		sdk.LayerNorm(x, s.weight, s.bias, s.epsilon)
	case linear:
		s.result = room(s.result, s.out)
		sdk.MatMul(s.result, x, s.weight, s.bias, sdk.Store)
		x = s.result
		for i := 0; i < len(x) && s.activation != nil; i++ {
			x[i] = float32(s.activation(float64(x[i])))
		}
	}
	return x
}

// Normalise gives v the length 1.
func Normalise(v []float32) {
	var squares float64
	for _, x := range v {
		squares += float64(x) * float64(x)
	}
	scale(v, 1/max(math.Sqrt(squares), 1e-12))
}

func scale(v []float32, factor float64) {
	for i, x := range v {
		v[i] = float32(float64(x) * factor)
	}
}
