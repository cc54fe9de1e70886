package catalog

import "slices"

// HasLeft reports whether a segment is among the ref's Left.
func (r *Ref) HasLeft(id ID) bool { return slices.Contains(r.Left, id) }

// Leave adds a segment to Left, unless the ref uses it. Roots share that list,
// so it is copied.
func (r *Ref) Leave(id ID) {
	if r.Use(id) < 0 && !r.HasLeft(id) {
		r.Left = append(slices.Clip(r.Left), id)
	}
}

// forget takes a segment out of every ref's Left.
func (r *Root) forget(id ID) {
	for i := range r.Refs {
		if ref := &r.Refs[i]; ref.HasLeft(id) {
			ref.Left = slices.DeleteFunc(slices.Clone(ref.Left), func(left ID) bool { return left == id })
		}
	}
}
