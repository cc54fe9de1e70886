package transformer

import (
	"fmt"

	"searchd/plugins/sdk"
)

// An affine is a linear layer, or the gain and bias of a layer norm.
type affine struct{ weight, bias sdk.Tensor }

// A loader opens tensors, checks their shapes and keeps the first error.
type loader struct {
	file, prefix string
	biasOptional bool
	err          error
}

// findPrefix reports whether the file has a family's encoder.
func (l *loader) findPrefix(f *family) bool {
	for _, l.prefix = range []string{"", f.prefix} {
		if _, ok := sdk.OpenTensor(l.file, l.prefix+f.words+".weight"); ok {
			return true
		}
	}
	return false
}

// find takes the first of names that exists, and is the zero Tensor if none does.
func (l *loader) find(fits func(rows int) bool, columns int, names ...string) sdk.Tensor {
	for _, name := range names {
		t, ok := sdk.OpenTensor(l.file, l.prefix+name)
		if !ok {
			continue
		}
		if l.err == nil && (!fits(t.Rows) || t.Columns != columns) {
			l.err = fmt.Errorf("tensor %q is %d by %d, which does not fit config.json and the vocabulary", name, t.Rows, t.Columns)
		}
		return t
	}
	return sdk.Tensor{}
}

// open is find for a tensor that must exist.
func (l *loader) open(fits func(rows int) bool, columns int, names ...string) sdk.Tensor {
	t := l.find(fits, columns, names...)
	if t.Rows == 0 && l.err == nil {
		l.err = fmt.Errorf("%s is missing, or lacks the tensor %q", l.file, names[0])
	}
	return t
}

func exactly(want int) func(int) bool { return func(rows int) bool { return rows == want } }

func (l *loader) table(name string, least, columns int) sdk.Tensor {
	return l.open(func(rows int) bool { return rows >= least }, columns, name+".weight")
}

func (l *loader) bias(width int, names ...string) sdk.Tensor {
	if l.biasOptional {
		return l.find(exactly(1), width, names...)
	}
	return l.open(exactly(1), width, names...)
}

func (l *loader) linear(name string, out, in int) affine {
	return affine{l.open(exactly(out), in, name+".weight"), l.bias(out, name+".bias")}
}

func (l *loader) norm(name string, width int) affine {
	return affine{l.open(exactly(1), width, name+".weight", name+".gamma"), l.bias(width, name+".bias", name+".beta")}
}
