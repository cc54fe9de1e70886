package kernel

//go:generate go run -C gen . -family int8 -pkg kernel -out ../int8_amd64.s -stubs ../int8_stubs_amd64.go

func (t *int8Tile) multiply() {
	level := Active()
	if level == Portable {
		t.multiplyPortable()
		return
	}
	// The last elements that a kernel touches: a mistake panics here instead.
	rows := len(t.rows)
	_, _, _ = t.dst.data[(rows-1)*t.dst.stride+tileWidth-1], t.x[rows*t.steps*stepDepth-1], t.weights[t.steps*stepBytes-1]
	_, _, _ = t.starts[tileWidth-1], t.scales[tileWidth-1], t.bias[tileWidth-1]

	width, vnni := tileWidth, withByteDot.Load()
	if level == AVX2 {
		width = panelWidth
	}
	advance := t.share * width / tileWidth / t.steps
	for o := 0; o < tileWidth; o += width {
		dst, x, scales, weights := &t.dst.data[o], &t.x[0], &t.rows[0], &t.weights[o*stepDepth]
		ahead := t.ahead + t.share*o/tileWidth - o*stepDepth
		switch {
		case level == AVX512 && vnni:
			int8TileVNNIAVX512(dst, x, weights, scales, &t.starts[o], &t.scales[o], &t.bias[o], t.dst.stride, rows, t.steps, ahead, advance, t.accumulate)
		case level == AVX512:
			int8TileAVX512(dst, x, weights, scales, &t.starts[o], &t.scales[o], &t.bias[o], t.dst.stride, rows, t.steps, ahead, advance, t.accumulate)
		case vnni:
			int8TileVNNIAVX2(dst, x, weights, scales, &t.starts[o], &t.scales[o], &t.bias[o], t.dst.stride, rows, t.steps, ahead, advance, t.accumulate)
		default:
			int8TileAVX2(dst, x, weights, scales, &t.starts[o], &t.scales[o], &t.bias[o], t.dst.stride, rows, t.steps, ahead, advance, t.accumulate)
		}
	}
}

func spread(dst, x []float32) (largest float32) {
	switch x = x[:len(dst)]; Active() {
	case AVX512:
		return spreadAVX512(dst, x)
	case AVX2:
		return spreadAVX2(dst, x)
	}
	return spreadPortable(dst, x)
}

func toBytes(dst []byte, x []float32, factor float32) {
	switch dst = dst[:len(x)]; Active() {
	case AVX512:
		toBytesAVX512(dst, x, factor)
	case AVX2:
		toBytesAVX2(dst, x, factor)
	default:
		toBytesPortable(dst, x, factor)
	}
}
