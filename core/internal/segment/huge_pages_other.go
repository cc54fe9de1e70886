//go:build !linux

package segment

func (s *Segment) preferHugePages()  {}
func (s *Segment) releaseHugePages() {}
