package catalog

import "fmt"

// Equal reports whether two spaces agree in model, dimensions and version. Here and
// below, a nil Space stands for words only.
func (s *Space) Equal(o *Space) bool {
	if s == nil || o == nil {
		return s == o
	}
	sameVersion := s.Version == o.Version || s.Version != nil && o.Version != nil && *s.Version == *o.Version
	return s.Model == o.Model && s.Dimensions == o.Dimensions && sameVersion
}

// Clone returns a copy that shares nothing with s.
func (s *Space) Clone() *Space {
	if s == nil {
		return nil
	}
	c := *s
	if s.Version != nil {
		c.Version = new(*s.Version)
	}
	return &c
}

// String describes the space for an error's message.
func (s *Space) String() string {
	switch {
	case s == nil:
		return "words only"
	case s.Version == nil:
		return fmt.Sprintf("vectors of %q with %d dimensions", s.Model, s.Dimensions)
	}
	return fmt.Sprintf("vectors of %q, version %q, with %d dimensions", s.Model, *s.Version, s.Dimensions)
}
