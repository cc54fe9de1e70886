package olddecoder

import "searchd/core"

// DecodeCheck reads the body of a check, which may be empty.
func DecodeCheck(body []byte) (core.Check, error) {
	if len(body) == 0 {
		return core.Check{}, nil
	}
	return decode(body, (*reader).check)
}

func (r *reader) check() (c core.Check) {
	for key := range r.members() {
		if string(key) == "find" {
			c.Find = r.nonEmpty()
		} else {
			r.unknown("find")
		}
	}
	return c
}
