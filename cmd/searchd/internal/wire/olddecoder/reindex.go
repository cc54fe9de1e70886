package olddecoder

import "searchd/core"

// Cancelled answers the cancelling of a reindex.
type Cancelled struct {
	Cancelled bool `json:"cancelled"`
}

// DecodeReindex reads the body of a reindex, which may be empty.
func DecodeReindex(body []byte) (core.Reindex, error) {
	if len(body) == 0 {
		return core.Reindex{}, nil
	}
	return decode(body, (*reader).reindex)
}

func (r *reader) reindex() (x core.Reindex) {
	for key := range r.members() {
		switch string(key) {
		case "embedder":
			x.Embedder = r.nonEmpty()
		case "language":
			x.Language = r.nonEmpty()
		case "promote":
			x.Promote = new(r.boolean())
		default:
			r.unknown("embedder, language, promote")
		}
	}
	return x
}
