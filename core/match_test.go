package core

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"searchd/core/internal/fakestore"
)

// putTexts writes each text as a source whose id is that text.
func (r *fixture) putTexts(texts ...string) {
	var upserts []Upsert
	for _, text := range texts {
		upserts = append(upserts, point(text, text, 1, 0))
	}
	r.commit(Batch{Ops: puts(upserts...)})
}

// sourcesFound returns those of a search's hits in byte order, with bars between.
func (r *fixture) sourcesFound(q Query) string {
	r.t.Helper()
	var found []string
	for _, hit := range r.search(q) {
		found = append(found, hit.Source)
	}
	slices.Sort(found)
	return strings.Join(found, "|")
}

// expectFound checks the sources that a lexical search finds for each text.
func (r *fixture) expectFound(q Query, wanted map[string]string) {
	r.t.Helper()
	for text, want := range wanted {
		q.Q, q.Mode, q.Limit = text, Lexical, 100
		if got := r.sourcesFound(q); got != want {
			r.t.Errorf("%q with match %q finds %q, want %q", text, q.Match, got, want)
		}
	}
}

func TestAllAsksForWhatAShopperMeans(t *testing.T) {
	r := newFixture(t, fakestore.New(), Options{})
	r.putTexts("Samsung charger", "Samsung case", "iPhone case", "phone stand", "in-ear buds", "on-ear buds in red", "USB-C hub", "USB hub class C",
		"USB cable", "black & white film", "The Who", "wi-fi hub", "三星 S8 手机壳", "三星电视", "64 GB card", "16GB card of 64 bits")
	r.expectFound(Query{Match: MatchAll}, map[string]string{
		"samsung chargers":         "Samsung charger",
		"a charger for my samsung": "Samsung charger",
		"samsung stand":            "",
		"samsung unheard":          "",
		"the who":                  "The Who",
		"64gb card":                "64 GB card",
		"iPhone":                   "iPhone case",
		"in-ear":                   "in-ear buds",
		"usb-c hub":                "USB-C hub",
		"black-and-white":          "black & white film",
		"三星手机":                     "三星 S8 手机壳",
	})
	r.expectFound(Query{Match: MatchAll, Typos: true, Prefix: true}, map[string]string{
		"samsnug cha": "Samsung charger",
		"case for":    "Samsung case|iPhone case",
		"in-e":        "in-ear buds",
		"in-ea":       "in-ear buds",
		"wi-f":        "wi-fi hub",
		"usb-c":       "USB-C hub",
		"64g":         "64 GB card",
		"usb-ca":      "USB cable",
	})
	r.expectFound(Query{Match: MatchMost, Syntax: Web}, map[string]string{
		"samsung charger":          "Samsung charger",
		"samsung unheard case":     "Samsung case",
		"samsung stand":            "Samsung case|Samsung charger|phone stand",
		"samsung case -samsung":    "iPhone case",
		"+samsung phone stand":     "Samsung case|Samsung charger",
		"+case samsung ch* iphone": "Samsung case|iPhone case",
		"unheard":                  "",
	})
	_, err := r.Search(r.ctx, Query{Q: "hub", Match: "some"})
	r.refused(err, ErrInvalid)
}

func TestMatchBindsTheSemanticLeg(t *testing.T) {
	r := newFixture(t, fakestore.New(), Options{})
	r.putTexts("red hub", "red cup", "tea")
	for _, mode := range []Mode{Semantic, Hybrid} {
		find := func(text string, match Match) string {
			return r.sourcesFound(Query{Q: text, Match: match, Mode: mode, Vector: Vector{1, 0}, Space: plane})
		}
		r.equal(find("red hub", MatchAll), "red hub")
		r.equal(find("red unheard", MatchAll), "")
		r.equal(find("red unheard", MatchMost), "red cup|red hub")
		r.equal(find("unheard", MatchMost), "red cup|red hub|tea")
	}
}

func TestTyposFindWordsWrittenApartOrAsOne(t *testing.T) {
	r := newFixture(t, fakestore.New(), Options{})
	r.putTexts("Green Leaf tea", "leaf green paint", "wi-fi router", "clay teapots", "T-shirt", "iPhone 7", "64GB card", "12 50", "3456")
	for _, match := range []Match{MatchAll, MatchMost} {
		r.expectFound(Query{Match: match, Typos: true}, map[string]string{
			"greenleaf": "Green Leaf tea", "wifi routers": "wi-fi router", "tea pot": "clay teapots", "clay tea-pot": "clay teapots",
			"tshirts": "T-shirt", "iphone7": "iPhone 7", "64 gb": "64GB card", "1250": "", "34 56": "",
		})
	}
	r.expectFound(Query{Typos: true, Syntax: Web}, map[string]string{"wifi": "wi-fi router", "+wifi": "", "pot -paint tea": "Green Leaf tea", "tea -paint pot": "Green Leaf tea"})
	r.expectFound(Query{}, map[string]string{"wifi": "", "tea pot": "Green Leaf tea"})
	r.equal(r.highlighted(Query{Q: "wifi", Typos: true}), "wi fi")
}

func TestTyposFindWordsWithOrWithoutTheirFullStops(t *testing.T) {
	r := newFixture(t, fakestore.New(), Options{})
	r.putTexts("U.S.A. flag", "USA map", "N.A.S.C.A.R. cap", "U.N.H.C.R. tent", "vue.js", "vuejs", "1.5", "15")
	r.expectFound(Query{Match: MatchAll, Typos: true}, map[string]string{
		"usa": "U.S.A. flag|USA map", "U.S.A. map": "USA map", "unhcr": "U.N.H.C.R. tent", "nascar": "", "vue.js": "vue.js|vuejs", "1.5": "1.5", "15": "15",
	})
	r.expectFound(Query{}, map[string]string{"usa": "USA map"})
}

func TestAllTakesAWordInItsOtherForms(t *testing.T) {
	r := newFixture(t, fakestore.New(), Options{})
	r.putTexts("un avion", "l'avion", "İzmir'de", "Izmir", "$1,250.00", "1250", "2,5 kg", "2.5kg", "10x20cm", "10 x 20 cm", "20 x 10 cm")
	r.expectFound(Query{Match: MatchAll}, map[string]string{
		"d'avion": "l'avion|un avion", "izmir": "Izmir|İzmir'de", "İzmir'e": "Izmir|İzmir'de", "1250": "$1,250.00|1250", "1,250.00": "$1,250.00|1250",
		"2.5 kg": "2,5 kg|2.5kg", "2,5 kg": "2,5 kg|2.5kg", "2,5kg": "2,5 kg|2.5kg", "10x20": "10 x 20 cm|10x20cm", "20cm": "10 x 20 cm|10x20cm",
	})
}

func TestAnUnfinishedPartIsCompletedOnlyInItsWord(t *testing.T) {
	r := newFixture(t, fakestore.New(), Options{})
	r.putTexts("An AT&T phone", "Put the case on", "Go to bed", "at the door", "wi-fi", "first fish", "in-ear", "early")
	r.expectFound(Query{Prefix: true}, map[string]string{"at&t": "An AT&T phone", "wi-f": "wi-fi", "wi-fi": "wi-fi", "in-ea": "in-ear", "wi fis": "first fish|wi-fi"})
}

func TestCommonCompletionsDoNotHideTheShortest(t *testing.T) {
	r := newFixture(t, fakestore.New(), Options{})
	texts := []string{"marlin"}
	for i := range 20 {
		texts = append(texts, fmt.Sprintf("marlin%02d a", i), fmt.Sprintf("marlin%02d b", i))
	}
	r.putTexts(texts...)
	for _, typed := range []string{"m", "mar", "marli"} {
		r.equal(strings.HasPrefix(r.sourcesFound(Query{Q: typed, Prefix: true, Limit: 100}), "marlin|"), true)
	}
}
