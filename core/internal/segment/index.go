package segment

import (
	"searchd/core/internal/ivf"
	"searchd/core/internal/packed"
)

// Index returns the index of the vectors, or nil. Only Merge builds one.
func (s *Segment) Index() *ivf.Index {
	if s.regions[tagIndex].size == 0 {
		return nil
	}
	return s.lazyIndex.get(s, tagIndex, func(r *packed.Reader) ivf.Index { return ivf.Read(r, s.dimensions) })
}

// index builds the index of the live rows, if there are enough of them.
func (m *merger) index(p Params) {
	var rows int
	for _, v := range m.views {
		rows += int(v.live.Chunks)
	}
	if !ivf.Wanted(rows, p.Dimensions) {
		return
	}
	type input struct{ view, row uint32 }
	inputs := make([]input, 0, rows)
	for i, v := range m.views {
		for row := range uint32(v.Rows()) {
			if v.IsLive(row) {
				inputs = append(inputs, input{uint32(i), row})
			}
		}
	}
	vectors := ivf.Vectors{Rows: len(inputs), Dimensions: p.Dimensions, At: func(row uint32) []float32 {
		from := inputs[row]
		return m.views[from.view].Vectors(int(from.row), int(from.row)+1)
	}}
	if old := m.views[0].Index(); old != nil && len(m.views) == 1 {
		kept := old.Places(m.views[0].Rows())
		for row, from := range inputs {
			kept[row] = kept[from.row]
		}
		vectors.Places = kept[:len(inputs)]
	}
	data, err := ivf.Build(m.ctx, vectors, p.Workers, p.Yield)
	if m.w.err == nil {
		m.w.err = err
	}
	m.w.region(tagIndex, data)
}
