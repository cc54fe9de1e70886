package safetensors

import (
	"encoding/binary"
	"errors"
	"io/fs"
	"math"
	"slices"
	"strings"
	"testing"

	"searchd/internal/testkit/tinybert"
)

func file(header string, dataBytes int) []byte {
	return slices.Concat(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), []byte(header), make([]byte, dataBytes))
}

func tensor(file []byte) (Tensor, error) {
	f, err := Parse(file)
	if err != nil {
		return Tensor{}, err
	}
	return f.Tensor("t")
}

func TestRowsAreReadFromEveryType(t *testing.T) {
	values := []float32{1, -2, 0.5, 0, 96, -0.375}
	for _, dtype := range []string{"F32", "F16", "BF16"} {
		got, err := tensor([]byte(tinybert.Safetensors(map[string]tinybert.Tensor{"t": {Shape: []int{2, 3}, Values: values}}, dtype)))
		if err != nil || got.Rows != 2 || got.Columns != 3 {
			t.Fatalf("%s: got %v, %v", dtype, got, err)
		}
		row := make([]float32, 3)
		got.Read(row, 1)
		if !slices.Equal(row, values[3:]) {
			t.Errorf("%s: the second row is %v", dtype, row)
		}
	}
}

func TestEveryHalfHasItsDefinedValue(t *testing.T) {
	for h := range 1 << 16 {
		exponent, fraction := h>>10&31, float64(h&1023)
		want := math.Ldexp(1024+fraction, exponent-25)
		switch exponent {
		case 0:
			want = math.Ldexp(fraction, -24)
		case 31:
			want = math.Inf(1)
		}
		got := float64(fromHalf(uint16(h)))
		if isNaN := exponent == 31 && fraction > 0; isNaN != math.IsNaN(got) || !isNaN && got != want*float64(1-h>>15*2) {
			t.Fatalf("%#04x gave %g", h, got)
		}
	}
}

func TestADamagedFileIsRefused(t *testing.T) {
	for words, data := range map[string][]byte{
		"too short":         {1},
		"header claims":     []byte("<html>not found</html>"),
		"not a JSON object": file(`[]`, 0),
		"damaged":           file(`{"t": {"shape": [4294967296]}}`, 0),
		`"I64"`:             file(`{"t": {"dtype": "I64", "shape": [1], "data_offsets": [0, 8]}}`, 8),
		"neither":           file(`{"t": {"dtype": "F32", "shape": [-1, -1], "data_offsets": [0, 4]}}`, 4),
		"beyond the end":    file(`{"t": {"dtype": "F32", "shape": [2], "data_offsets": [0, 8]}}`, 7),
		"does not match":    file(`{"t": {"dtype": "F32", "shape": [3], "data_offsets": [0, 8]}}`, 8),
	} {
		if _, err := tensor(data); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("got %v, want %q", err, words)
		}
	}
	if _, err := tensor(file(`{}`, 0)); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing tensor gave %v", err)
	}
}

func FuzzAnAcceptedTensorCanBeRead(f *testing.F) {
	f.Add(`{"t": {"dtype": "F16", "shape": [2, 3], "data_offsets": [4, 16]}}`, uint8(16))
	f.Fuzz(func(t *testing.T, header string, dataBytes uint8) {
		if got, err := tensor(file(header, int(dataBytes))); err == nil {
			if 2*got.Rows*got.Columns > int(dataBytes) {
				t.Fatalf("%d by %d values in %d bytes", got.Rows, got.Columns, dataBytes)
			}
			got.Read(make([]float32, got.Columns), got.Rows-1)
		}
	})
}
