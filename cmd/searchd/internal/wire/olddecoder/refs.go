package olddecoder

import "searchd/core"

// Refs lists a scope's refs.
type Refs struct {
	Refs []core.Ref `json:"refs"`
}

// RefDeleted says whether there was a ref to delete.
type RefDeleted struct {
	Name    string `json:"name"`
	Deleted bool   `json:"deleted"`
}

// DecodeNewRef reads the body that makes a ref, which may be empty.
func DecodeNewRef(body []byte) (core.NewRef, error) {
	if len(body) == 0 {
		return core.NewRef{}, nil
	}
	return decode(body, (*reader).newRef)
}

// DecodePromote reads the body of a promotion.
func DecodePromote(body []byte) (core.Promote, error) { return decode(body, (*reader).promote) }

func (r *reader) newRef() (n core.NewRef) {
	for key := range r.members() {
		switch string(key) {
		case "kind":
			n.Kind = core.RefKind(r.nonEmpty())
		case "from":
			n.From = r.nonEmpty()
		default:
			r.unknown("kind and from")
		}
	}
	return n
}

func (r *reader) promote() (p core.Promote) {
	var hasFrom bool
	for key := range r.members() {
		switch string(key) {
		case "from":
			p.From, hasFrom = r.string(), true
		case "if_version":
			if !r.null() {
				p.IfVersion = new(r.whole(0, 1<<64-1))
			}
		default:
			r.unknown("from and if_version")
		}
	}
	r.require(hasFrom, "from")
	return p
}
