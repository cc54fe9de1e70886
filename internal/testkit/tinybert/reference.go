package tinybert

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// Embed returns the vector, of length 1, of a text that has only small letters,
// digits and spaces. It pools by the mean, or else takes the first token.
func (m *Model) Embed(text string, mean bool) []float64 {
	tokens := []string{"[CLS]"}
	for _, word := range strings.Fields(text) {
		tokens = append(tokens, word[:1])
		for _, c := range word[1:] {
			tokens = append(tokens, "##"+string(c))
		}
	}
	tokens = append(tokens[:min(len(tokens), Window-1)], "[SEP]")

	x := make([][]float64, len(tokens))
	for i, token := range tokens {
		x[i] = m.norm("embeddings.LayerNorm", sum(
			m.row("embeddings.word_embeddings.weight", slices.Index(m.Vocabulary, token)),
			m.row("embeddings.position_embeddings.weight", i),
			m.row("embeddings.token_type_embeddings.weight", 0)))
	}
	for i := range layers {
		m.layer(fmt.Sprintf("encoder.layer.%d.", i), x)
	}
	pooled := x[0]
	if mean {
		pooled = sum(x...)
	}
	return scaled(pooled, 1/math.Sqrt(dot(pooled, pooled)))
}

func (m *Model) layer(at string, x [][]float64) {
	var keys, values [][]float64
	for _, row := range x {
		keys = append(keys, m.linear(at+"attention.self.key", row))
		values = append(values, m.linear(at+"attention.self.value", row))
	}
	for i, row := range x {
		query := m.linear(at+"attention.self.query", row)
		var attended []float64
		const size = Width / heads
		for from := 0; from < Width; from += size {
			head, total := make([]float64, size), 0.0
			for j := range x {
				weight := math.Exp(dot(query[from:from+size], keys[j][from:]) / math.Sqrt(size))
				head, total = sum(head, scaled(values[j][from:from+size], weight)), total+weight
			}
			attended = append(attended, scaled(head, 1/total)...)
		}
		row = m.norm(at+"attention.output.LayerNorm", sum(row, m.linear(at+"attention.output.dense", attended)))
		wide := m.linear(at+"intermediate.dense", row)
		for j, v := range wide {
			wide[j] = v * (1 + math.Erf(v/math.Sqrt2)) / 2
		}
		x[i] = m.norm(at+"output.LayerNorm", sum(row, m.linear(at+"output.dense", wide)))
	}
}

func (m *Model) row(name string, i int) []float64 {
	t := m.Tensors[name]
	row := make([]float64, t.Shape[len(t.Shape)-1])
	for j := range row {
		row[j] = float64(t.Values[i*len(row)+j])
	}
	return row
}

func (m *Model) linear(name string, x []float64) []float64 {
	y := m.row(name+".bias", 0)
	for i := range y {
		y[i] += dot(x, m.row(name+".weight", i))
	}
	return y
}

func (m *Model) norm(name string, x []float64) []float64 {
	ones := slices.Repeat([]float64{1}, Width)
	x = sum(x, scaled(ones, -dot(x, ones)/Width))
	x = scaled(x, 1/math.Sqrt(dot(x, x)/Width+1e-12))
	for i, gain := range m.row(name+".weight", 0) {
		x[i] *= gain
	}
	return sum(x, m.row(name+".bias", 0))
}

func dot(a, b []float64) (total float64) {
	for i := range a {
		total += a[i] * b[i]
	}
	return total
}

func sum(rows ...[]float64) []float64 {
	total := make([]float64, len(rows[0]))
	for _, row := range rows {
		for i := range total {
			total[i] += row[i]
		}
	}
	return total
}

func scaled(x []float64, factor float64) []float64 {
	y := make([]float64, len(x))
	for i := range x {
		y[i] = x[i] * factor
	}
	return y
}
