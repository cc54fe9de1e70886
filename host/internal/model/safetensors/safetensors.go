// Package safetensors reads tensors in place from the bytes of a safetensors
// file: an 8-byte little-endian length, a JSON header of that length, and the
// data. A Tensor that it returns lies wholly inside those bytes.
package safetensors

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"unsafe"
)

const maxHeaderBytes = 16 << 20

// A File is a parsed header and the data that it describes.
type File struct {
	entries map[string]json.RawMessage
	data    []byte
}

// Parse keeps file, and copies none of its data.
func Parse(file []byte) (*File, error) {
	if bytes.HasPrefix(file, []byte("version https://git-lfs")) {
		return nil, errors.New("it is only a Git LFS pointer; run git lfs pull")
	}
	if len(file) < 8 {
		return nil, errors.New("it is too short to be a safetensors file")
	}
	size := binary.LittleEndian.Uint64(file)
	if size > maxHeaderBytes || size > uint64(len(file)-8) {
		return nil, fmt.Errorf("its header claims %d bytes, more than the file or the limit of %d MiB", size, maxHeaderBytes>>20)
	}
	f := &File{data: file[8+size:]}
	if err := json.Unmarshal(file[8:8+size], &f.entries); err != nil {
		return nil, fmt.Errorf("its header is not a JSON object: %w", err)
	}
	delete(f.entries, "__metadata__")
	return f, nil
}

// A Tensor is a matrix, stored by rows. A vector is one row.
type Tensor struct {
	Rows, Columns int
	dtype         string
	data          []byte
}

// Tensor finds a vector or matrix of floats. The error is fs.ErrNotExist if the
// file has none of that name.
func (f *File) Tensor(name string) (Tensor, error) {
	raw, ok := f.entries[name]
	if !ok {
		return Tensor{}, fs.ErrNotExist
	}
	var e struct {
		Dtype   string    `json:"dtype"`
		Shape   []int32   `json:"shape"`
		Offsets [2]uint64 `json:"data_offsets"`
	}
	if err := json.Unmarshal(raw, &e); err != nil {
		return Tensor{}, fmt.Errorf("the entry of tensor %q is damaged: %w", name, err)
	}
	if len(e.Shape) == 1 {
		e.Shape = []int32{1, e.Shape[0]}
	}
	if len(e.Shape) != 2 || e.Shape[0] < 1 || e.Shape[1] < 1 {
		return Tensor{}, fmt.Errorf("tensor %q is neither a vector nor a matrix", name)
	}
	t := Tensor{Rows: int(e.Shape[0]), Columns: int(e.Shape[1]), dtype: e.Dtype}
	if t.width() == 0 {
		return Tensor{}, fmt.Errorf("tensor %q has the type %q, and only F64, F32, F16 and BF16 are supported", name, e.Dtype)
	}
	from, to := e.Offsets[0], e.Offsets[1]
	if from > to || to > uint64(len(f.data)) {
		return Tensor{}, fmt.Errorf("tensor %q lies beyond the end of the file, which may be cut short", name)
	}
	if to-from != uint64(t.Rows)*uint64(t.Columns)*uint64(t.width()) {
		return Tensor{}, fmt.Errorf("the size of tensor %q does not match its shape", name)
	}
	t.data = f.data[from:to]
	return t, nil
}

func (t Tensor) width() int {
	switch t.dtype {
	case "F64":
		return 8
	case "F32":
		return 4
	case "F16", "BF16":
		return 2
	}
	return 0
}

// Read fills dst with the values from the start of a row onwards.
func (t Tensor) Read(dst []float32, row int) {
	src := t.data[row*t.Columns*t.width():][:len(dst)*t.width()]
	switch t.dtype {
	case "F64":
		for i := range dst {
			dst[i] = float32(math.Float64frombits(binary.LittleEndian.Uint64(src[8*i:])))
		}
	case "F32":
		// Every supported machine is little-endian, but src may be unaligned.
		copy(unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(dst))), len(src)), src)
	case "F16":
		for i := range dst {
			dst[i] = fromHalf(binary.LittleEndian.Uint16(src[2*i:]))
		}
	case "BF16":
		for i := range dst {
			dst[i] = math.Float32frombits(uint32(binary.LittleEndian.Uint16(src[2*i:])) << 16)
		}
	}
}

func fromHalf(h uint16) float32 {
	sign, rest := uint32(h&0x8000)<<16, uint32(h&0x7fff)
	switch {
	case rest < 0x0400: // zero or subnormal
		return math.Float32frombits(sign | math.Float32bits(float32(rest)*0x1p-24))
	case rest >= 0x7c00: // infinite or NaN
		return math.Float32frombits(sign | 0x7f800000 | rest<<13)
	}
	return math.Float32frombits(sign | (rest<<13 + (127-15)<<23))
}
