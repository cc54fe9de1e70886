// Package timing tells an engine's observer how long its work takes. With no
// observer it does not even read the clock.
package timing

import "time"

// Work is a kind of work. Package core describes each.
type Work string

// The kinds of work.
const (
	LexicalLeg  Work = "lexical"
	SemanticLeg Work = "semantic"
	Commit      Work = "commit"
	Merge       Work = "merge"
	Erasure     Work = "erasure"
	Collection  Work = "collection"
)

// An Observer hears of each piece of work as it ends. It may be nil.
type Observer func(work Work, took time.Duration, err error)

// Time runs do, and reports it.
func (o Observer) Time(work Work, do func() error) error {
	if o == nil {
		return do()
	}
	began := time.Now()
	err := do()
	o(work, time.Since(began), err)
	return err
}
