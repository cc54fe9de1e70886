package kernel

func (t *tile) multiply() {
	if Active() == Portable {
		t.multiplyPortable()
		return
	}
	// The last elements that the kernel touches: a mistake panics here instead.
	columns := t.panels * panelWidth
	_, _ = t.dst.data[(t.rows-1)*t.dst.stride+columns-1], t.x.data[(t.rows-1)*t.x.stride+t.depth-1]
	_, _ = t.weights[columns*t.depth-1], t.bias[columns-1]

	share := len(t.ahead) / t.panels
	for p := range t.panels {
		column := p * panelWidth
		weights := &t.weights[column*t.depth]
		ahead, advance := weights, 0
		if share > 0 {
			ahead, advance = &t.ahead[p*share], min(64, 4*share/t.depth+1)
		}
		tileNEON(&t.dst.data[column], &t.x.data[0], weights, &t.bias[column], t.dst.stride, t.x.stride, t.rows, t.depth, ahead, advance, t.accumulate)
	}
}
