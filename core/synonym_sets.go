package core

import (
	"runtime"
	"sync"
	"weak"

	"searchd/core/internal/synonym"
)

// synonymSets has a *synonym.Set for each weak.Pointer[Synonyms] that a search has met, so that groups
// are analysed once. An entry goes when no settings hold its Synonyms any more.
var synonymSets sync.Map

// set returns nil if there are no groups.
func (s *Synonyms) set() *synonym.Set {
	if s == nil || len(*s) == 0 {
		return nil
	}
	key := weak.Make(s)
	set, known := synonymSets.Load(key)
	if !known {
		if set, known = synonymSets.LoadOrStore(key, synonym.NewSet(*s)); !known {
			runtime.AddCleanup(s, func(key weak.Pointer[Synonyms]) { synonymSets.Delete(key) }, key)
		}
	}
	return set.(*synonym.Set)
}
