package kernel

//go:generate go run -C gen . -family matrix -pkg kernel -out ../matrix_amd64.s -stubs ../matrix_stubs_amd64.go

func (t *tile) multiply() {
	level := Active()
	if level == Portable {
		t.multiplyPortable()
		return
	}
	// The last elements that a kernel touches: a mistake panics here instead.
	columns := t.panels * panelWidth
	_, _ = t.dst.data[(t.rows-1)*t.dst.stride+columns-1], t.x.data[(t.rows-1)*t.x.stride+t.depth-1]
	_, _ = t.weights[columns*t.depth-1], t.bias[columns-1]

	for p, panels := 0, 1; p < t.panels; p += panels {
		column := p * panelWidth
		dst, x, weights, bias := &t.dst.data[column], &t.x.data[0], &t.weights[column*t.depth], &t.bias[column]
		if level == AVX512 {
			panels = t.panels - p
			if panels == 3 {
				panels = 2
			}
		}
		ahead, advance := weights, 0
		if len(t.ahead) > 0 {
			share := len(t.ahead) / t.panels
			ahead, advance = &t.ahead[p*share], min(64, 4*share*panels/t.depth+1)
		}
		if level == AVX512 {
			tileAVX512(dst, x, weights, bias, t.dst.stride, t.x.stride, t.rows, panels, t.depth, ahead, advance, t.accumulate)
		} else {
			tileAVX2(dst, x, weights, bias, t.dst.stride, t.x.stride, t.rows, panels, t.depth, ahead, advance, t.accumulate)
		}
	}
}
