package analysis

import (
	"strings"
	"sync"

	"github.com/blevesearch/snowballstem/arabic"
	"github.com/blevesearch/snowballstem/danish"
	"github.com/blevesearch/snowballstem/dutch"
	"github.com/blevesearch/snowballstem/english"
	"github.com/blevesearch/snowballstem/finnish"
	"github.com/blevesearch/snowballstem/french"
	"github.com/blevesearch/snowballstem/german"
	"github.com/blevesearch/snowballstem/hungarian"
	"github.com/blevesearch/snowballstem/irish"
	"github.com/blevesearch/snowballstem/italian"
	"github.com/blevesearch/snowballstem/norwegian"
	"github.com/blevesearch/snowballstem/porter"
	"github.com/blevesearch/snowballstem/portuguese"
	"github.com/blevesearch/snowballstem/romanian"
	"github.com/blevesearch/snowballstem/russian"
	"github.com/blevesearch/snowballstem/spanish"
	"github.com/blevesearch/snowballstem/swedish"
	"github.com/blevesearch/snowballstem/tamil"
	"github.com/blevesearch/snowballstem/turkish"
)

// languages has every stemmer of the library. Each is set up on first use.
var languages = map[string]func() *language{
	// The English rules remove endings, and the most that one puts in their
	// place is two new letters: "dying" to "die", "-biliti" to "-ble".
	"english": once(rules{stemmer: english.Stem, stopWords: englishStopWords, rewritten: 2}),
	"porter":  once(rules{stemmer: porter.Stem, stopWords: englishStopWords}),

	"dutch":   once(rules{stemmer: dutch.Stem, stopWords: dutchStopWords}),
	"german":  once(rules{stemmer: german.Stem, stopWords: germanStopWords}),
	"russian": once(rules{stemmer: russian.Stem, stopWords: russianStopWords}),
	"tamil":   once(rules{stemmer: tamil.Stem, stopWords: tamilStopWords}),

	"arabic":     once(rules{stemmer: arabic.Stem, stopWords: arabicStopWords, readsAccents: true}),
	"danish":     once(rules{stemmer: danish.Stem, stopWords: danishStopWords, readsAccents: true, letters: "æøå"}),
	"finnish":    once(rules{stemmer: finnish.Stem, stopWords: finnishStopWords, readsAccents: true, letters: "åäö"}),
	"hungarian":  once(rules{stemmer: hungarian.Stem, stopWords: hungarianStopWords, readsAccents: true}),
	"irish":      once(rules{stemmer: irish.Stem, stopWords: irishStopWords, readsAccents: true}),
	"norwegian":  once(rules{stemmer: norwegian.Stem, stopWords: norwegianStopWords, readsAccents: true, letters: "æøå"}),
	"portuguese": once(rules{stemmer: portuguese.Stem, stopWords: portugueseStopWords, readsAccents: true}),
	"spanish":    once(rules{stemmer: spanish.Stem, stopWords: spanishStopWords, readsAccents: true, letters: "ñ"}),
	"swedish":    once(rules{stemmer: swedish.Stem, stopWords: swedishStopWords, readsAccents: true, letters: "åäö"}),
	"french": once(rules{
		stemmer: french.Stem, stopWords: frenchStopWords, readsAccents: true,
		elided: strings.Fields("c d j l m n s t qu jusqu lorsqu puisqu quoiqu"),
	}),
	"italian": once(rules{
		stemmer: italian.Stem, stopWords: italianStopWords, readsAccents: true,
		elided: strings.Fields("c d l m s t v un all dall dell nell sull coll quell quest"),
	}),
	"romanian": once(rules{
		stemmer: romanian.Stem, stopWords: romanianStopWords, readsAccents: true,
		// The stemmer knows these letters only with a cedilla.
		respell: strings.NewReplacer("ș", "ş", "Ș", "ş", "ț", "ţ", "Ț", "ţ").Replace,
	}),
	"turkish": once(rules{stemmer: turkish.Stem, stopWords: turkishStopWords, readsAccents: true, respell: respellTurkish}),
}

func once(r rules) func() *language {
	return sync.OnceValue(func() *language { return newLanguage(r) })
}

var turkishCapitals = strings.NewReplacer("I", "ı", "İ", "i", "’", "'")

// respellTurkish also drops the endings of a name, which follow an apostrophe.
func respellTurkish(word string) string {
	word = turkishCapitals.Replace(word)
	if name, _, _ := strings.Cut(word, "'"); hasTwoCharacters(name) {
		return name
	}
	return word
}
