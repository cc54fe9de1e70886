package core

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"searchd/core/internal/fakestore"
)

func TestAPhraseHighlightsOnlyItsOwnOccurrences(t *testing.T) {
	r := newFixture(t, fakestore.New(), Options{})
	r.putBySource(map[string]string{"a": "Green doors, hot tea, and green tea. 12mm, 12 cups"})
	for q, want := range map[string]string{
		`"green tea"`: "green tea", `"green tea" tea`: "tea green tea", `"green tea" +green`: "Green green tea", `"hot tea" "green doors"`: "Green doors hot tea",
		`"and green" and`: "and green", `"tea"`: "tea tea", `+12mm`: "12 mm",
	} {
		if got := r.highlighted(Query{Q: q, Syntax: Web}); got != want {
			t.Errorf("%s marks %q, want %q", q, got, want)
		}
	}
	r.putBySource(map[string]string{"a": "Tea, green. " + strings.Repeat("Other words. ", 40) + "A green tea."})
	r.equal(r.highlighted(Query{Q: `"green tea"`, Syntax: Web}), "green tea")
}

func TestMarksCoverStandInsInTheTitleTheHeadingAndSearchableFields(t *testing.T) {
	var named atomic.Pointer[NamedWeights]
	named.Store(&NamedWeights{"brand": 3, "tags": 1, "title": 1})
	r := withSearchable(t, Options{}, &named)
	u := product("a", "It boils.", Fields{"brand": "Acme", "tags": []any{"kitchen", 7, "kettles"}, "title": "Mr Kettle", "note": "acme"})
	u.Title, u.Sections[0].Heading = "Steel kettle", "Été Acme"
	r.put(u)
	hit := r.search(Query{Q: "ketle acm", Typos: true, Prefix: true, Include: []Include{IncludeMarks}})[0]
	r.equal(hit.Marks, &HitMarks{Title: [][2]int{{6, 12}}, Heading: [][2]int{{6, 10}}, Fields: FieldMarks{
		"brand": {Ranges: [][2]int{{0, 4}}}, "tags": {Items: [][][2]int{{}, {}, {{0, 7}}}}, "title": {Ranges: [][2]int{{3, 9}}},
	}})
	r.equal(hit.Fields, Fields(nil))
	r.equal(r.search(Query{Filter: Filter{}, Include: []Include{IncludeMarks}})[0].Marks, &HitMarks{Title: [][2]int{}, Heading: [][2]int{}, Fields: FieldMarks{}})
	r.equal(r.search(Query{Q: "acme"})[0].Marks, (*HitMarks)(nil))
	_, err := r.Search(r.ctx, Query{Q: "acme", Bare: true, Include: []Include{IncludeMarks}})
	r.refused(err, ErrInvalid)
}

func TestMarksCoverTheFieldsOfAKeyedScope(t *testing.T) {
	r := newKeyFixture(t, fakestore.New(), "k")
	r.put(product("a", "text", Fields{"file.name": "green tea, tea"}))
	marks := r.search(Query{Q: `"green tea"`, Syntax: Web, Include: []Include{IncludeMarks}})[0].Marks
	r.equal(marks.Fields, FieldMarks{"file.name": {Ranges: [][2]int{{0, 5}, {6, 9}}}})
}

// naiveMarks is for a text of words of two bytes, with one space after each.
func naiveMarks(text, word string, phrase []string) [][2]int {
	words, marks := strings.Fields(text), [][2]int{}
	for i := range words {
		marked := words[i] == word
		for start := max(i-len(phrase)+1, 0); start <= i && start+len(phrase) <= len(words); start++ {
			marked = marked || slices.Equal(words[start:start+len(phrase)], phrase)
		}
		if marked {
			marks = append(marks, [2]int{3 * i, 3*i + 2})
		}
	}
	return marks
}

func TestMarksEqualTheReferenceAfterAnyHistory(t *testing.T) {
	var named atomic.Pointer[NamedWeights]
	named.Store(&NamedWeights{"brand": 3, "*": 1})
	random, r, live := rand.New(rand.NewPCG(7, 9)), withSearchable(t, Options{}, &named), map[string]Upsert{}
	words := func(n int) (text string) {
		for range n {
			text += fmt.Sprint("w", random.IntN(4), " ")
		}
		return text
	}
	for round := range 4 {
		var ops []Op
		for _, n := range random.Perm(20)[:10] {
			u := product(fmt.Sprint("s", n), words(9), Fields{"brand": words(3), "tags": []any{words(2), words(4)}})
			u.Title, u.Sections[0].Heading, live[u.Source] = words(5), words(random.IntN(4)), u
			ops = append(ops, Op{Upsert: &u})
		}
		r.commit(Batch{Ops: ops})
		r.remove(fmt.Sprint("s", random.IntN(20)))
		if round%2 == 1 {
			r.must(r.Compact(r.ctx))
		}
		for range 15 {
			word, phrase := strings.TrimSpace(words(random.IntN(2))), words(2+random.IntN(2))
			mark := func(text any) [][2]int { return naiveMarks(text.(string), word, strings.Fields(phrase)) }
			for _, hit := range r.inEveryWay(Query{Q: word + ` "` + phrase + `"`, Syntax: Web, Include: []Include{IncludeMarks, IncludeHighlights}}, r.name) {
				fields := live[hit.Source].Fields
				want := &HitMarks{Title: mark(hit.Title), Heading: mark(or(hit.Heading, "")), Fields: FieldMarks{}}
				if brand := mark(fields["brand"]); len(brand) > 0 {
					want.Fields["brand"] = ValueMarks{Ranges: brand}
				}
				items := fields["tags"].([]any)
				if tags := [][][2]int{mark(items[0]), mark(items[1])}; len(slices.Concat(tags...)) > 0 {
					want.Fields["tags"] = ValueMarks{Items: tags}
				}
				r.equal(hit.Marks, want)
				r.equal(hit.Highlights, mark(hit.Snippet))
			}
		}
	}
}
