// Package ordering has the orders of values besides that of their bytes: as a language sorts
// text, and by the instant that a time names.
package ordering

import (
	"sync"

	"golang.org/x/text/collate"
	"golang.org/x/text/language"

	"searchd/core/internal/segment"
)

// tags has the languages of scopes that sort otherwise than Unicode's root order, or may come to.
var tags = map[string]string{
	"arabic": "ar", "danish": "da", "dutch": "nl", "finnish": "fi", "french": "fr", "german": "de", "hungarian": "hu",
	"irish": "ga", "italian": "it", "norwegian": "nn", "portuguese": "pt", "romanian": "ro", "russian": "ru",
	"spanish": "es", "swedish": "sv", "tamil": "ta", "turkish": "tr",
}

// byLanguage maps a scope's language to its segment.Ordering.
var byLanguage sync.Map

// A collator is for one goroutine at a time.
type collator struct {
	*collate.Collator
	buffer collate.Buffer
}

// ByText orders strings as a dictionary of a scope's language does. Booleans and numbers keep
// their order, ahead of them.
func ByText(scopeLanguage string) segment.Ordering {
	if known, ok := byLanguage.Load(scopeLanguage); ok {
		return known.(segment.Ordering)
	}
	collators := sync.Pool{New: func() any { return &collator{Collator: collate.New(language.Make(tags[scopeLanguage]))} }}
	ofStrings := segment.FieldKey("", "")
	o := segment.Ordering{Name: "text in " + scopeLanguage, Key: func(dst []byte, value any) []byte {
		text, ok := value.(string)
		if !ok {
			return append(dst, segment.FieldKey("", value)...)
		}
		c := collators.Get().(*collator)
		defer collators.Put(c)
		c.buffer.Reset()
		return append(append(dst, ofStrings...), c.KeyFromString(&c.buffer, text)...)
	}}
	byLanguage.Store(scopeLanguage, o)
	return o
}
