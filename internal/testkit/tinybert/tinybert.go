// Package tinybert makes a small BERT model with random weights, so that tests
// can run the bert embedder with no download. It also computes the model's
// vectors in the plainest way, sharing no code with the embedder.
package tinybert

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// The model's sizes. The widths are no multiple of a kernel's, to reach the edges.
const (
	Width  = 36
	Window = 96 // with the two markers

	heads     = 3
	inner     = 70
	layers    = 2
	positions = 128
)

// A Tensor is a vector or a matrix.
type Tensor struct {
	Shape  []int
	Values []float32
}

// A Model has a token for each small letter and digit, at the start of a word
// and inside one. Any other word is unknown.
type Model struct {
	Tensors    map[string]Tensor
	Vocabulary []string
}

// New gives the same model for the same seed. Its weights are exact in all of
// F32, F16 and BF16.
func New(seed uint64) *Model {
	m := &Model{Tensors: map[string]Tensor{}, Vocabulary: []string{"[PAD]", "[UNK]", "[CLS]", "[SEP]"}}
	for _, c := range "abcdefghijklmnopqrstuvwxyz0123456789" {
		m.Vocabulary = append(m.Vocabulary, string(c), "##"+string(c))
	}
	random := rand.New(rand.NewPCG(seed, 0))
	add := func(name string, centre float32, shape ...int) {
		size := 1
		for _, n := range shape {
			size *= n
		}
		values := make([]float32, size)
		for i := range values {
			values[i] = centre + float32(random.IntN(81)-40)/128
		}
		m.Tensors[name] = Tensor{shape, values}
	}
	norm := func(name string) { add(name+".weight", 1, Width); add(name+".bias", 0, Width) }
	linear := func(name string, out, in int) { add(name+".weight", 0, out, in); add(name+".bias", 0, out) }

	add("embeddings.word_embeddings.weight", 0, len(m.Vocabulary), Width)
	add("embeddings.position_embeddings.weight", 0, positions, Width)
	add("embeddings.token_type_embeddings.weight", 0, 2, Width)
	norm("embeddings.LayerNorm")
	for i := range layers {
		at := fmt.Sprintf("encoder.layer.%d.", i)
		for _, name := range []string{"self.query", "self.key", "self.value", "output.dense"} {
			linear(at+"attention."+name, Width, Width)
		}
		linear(at+"intermediate.dense", inner, Width)
		linear(at+"output.dense", Width, inner)
		norm(at + "attention.output.LayerNorm")
		norm(at + "output.LayerNorm")
	}
	return m
}

// Files returns the model as sentence-transformers saves it, by path.
func (m *Model) Files() map[string]string {
	return map[string]string{
		"config.json": fmt.Sprintf(`{"model_type": "bert", "hidden_act": "gelu", "hidden_size": %d, "intermediate_size": %d,
			"num_hidden_layers": %d, "num_attention_heads": %d, "max_position_embeddings": %d, "layer_norm_eps": 1e-12}`,
			Width, inner, layers, heads, positions),
		"modules.json": `[{"path": "", "type": "sentence_transformers.models.Transformer"},
			{"path": "1_Pooling", "type": "sentence_transformers.models.Pooling"}]`,
		"sentence_bert_config.json": fmt.Sprintf(`{"max_seq_length": %d}`, Window),
		"1_Pooling/config.json":     `{"pooling_mode_cls_token": false, "pooling_mode_mean_tokens": true}`,
		"vocab.txt":                 strings.Join(m.Vocabulary, "\n") + "\n",
		"model.safetensors":         Safetensors(m.Tensors, "F32"),
	}
}

// Write puts files into a temporary folder named "tiny", and returns its path.
func Write(t testing.TB, files map[string]string) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "tiny")
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// Safetensors encodes tensors as F64, F32, F16 or BF16. A 16-bit type must hold
// every value exactly, and not as a subnormal.
func Safetensors(tensors map[string]Tensor, dtype string) string {
	header := map[string]any{"__metadata__": map[string]string{"format": "pt"}}
	var data []byte
	for _, name := range slices.Sorted(maps.Keys(tensors)) {
		from := len(data)
		for _, v := range tensors[name].Values {
			switch bits := math.Float32bits(v); {
			case dtype == "F64":
				data = binary.LittleEndian.AppendUint64(data, math.Float64bits(float64(v)))
			case dtype == "F32":
				data = binary.LittleEndian.AppendUint32(data, bits)
			case dtype == "BF16" || v == 0:
				data = binary.LittleEndian.AppendUint16(data, uint16(bits>>16))
			default:
				data = binary.LittleEndian.AppendUint16(data, uint16(bits>>16&0x8000|(bits&0x7fffffff-(127-15)<<23)>>13))
			}
		}
		header[name] = map[string]any{"dtype": dtype, "shape": tensors[name].Shape, "data_offsets": []int{from, len(data)}}
	}
	text, err := json.Marshal(header)
	if err != nil {
		panic(err)
	}
	return string(slices.Concat(binary.LittleEndian.AppendUint64(nil, uint64(len(text))), text, data))
}
