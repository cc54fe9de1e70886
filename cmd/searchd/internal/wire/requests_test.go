package wire

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"searchd/core"
	"searchd/internal/limits"
	"searchd/internal/testkit/check"
)

// requestTypes has every type of request, by the name of a route that takes it.
var requestTypes = map[string]reflect.Type{
	"upsert": reflect.TypeFor[core.Upsert](), "delete": reflect.TypeFor[core.Delete](), "batch": reflect.TypeFor[core.Batch](),
	"search": reflect.TypeFor[core.Query](), "joint": reflect.TypeFor[core.JointQuery](), "known": reflect.TypeFor[Hashes](),
	"check": reflect.TypeFor[core.Check](), "ref": reflect.TypeFor[core.NewRef](), "promote": reflect.TypeFor[core.Promote](),
	"reindex": reflect.TypeFor[core.Reindex](), "filter": reflect.TypeFor[core.Filter](), "token": reflect.TypeFor[NewToken](),
	"backup": reflect.TypeFor[Backup](), "step": reflect.TypeFor[Step[core.JointQuery]](),
}

func decodeFor(route string, body []byte) (any, error) {
	request := reflect.New(requestTypes[route])
	err := DecodeInto(body, request.Interface())
	return request.Elem().Interface(), err
}

func inSection(keys string) string {
	return `{"source":"a","sections":[{"id":"s","chunks":[]},{"id":"t","chunks":[],` + keys + `}]}`
}

func nested(levels int) string {
	return strings.Repeat(`{"a":`, levels-1) + `{"b":"\"{{[["}` + strings.Repeat("}", levels-1)
}

var refusals = []struct{ route, body, message string }{
	{"search", ``, "body: is empty"},
	{"search", " \n", "body: is empty"},
	{"search", `null`, "body: must be an object, not null"},
	{"search", `[]`, "body: must be an object, not an array"},
	{"search", `q=x`, "body: not valid JSON at byte 0"},
	{"search", `{} {}`, "body: has more after its object"},
	{"search", `{"q":"a"`, "body: the JSON ends early"},
	{"search", `{"q":"a",}`, "body: not valid JSON"},
	{"search", `{"q":nope}`, "q: not valid JSON"},
	{"search", `{1:2}`, "body: not valid JSON"},
	{"search", `{"include":["text"}}`, "include"},
	{"search", `{"Q":"a"}`, "Q: unknown key; the keys here are q, mode"},
	{"search", `{"a.b\u001b":1}`, `["a.b\x1b"]: unknown key`},
	{"search", `{"q":"a","\u0071":"b"}`, "q: this key appears twice"},
	{"search", `{"q":null,"q":"b"}`, "q: this key appears twice"},
	{"search", `{"fields":{"k":1,"k":1}}`, "fields.k: this key appears twice"},
	{"search", "{\"q\":\"\xff\"}", "q: not valid JSON at byte 6: invalid UTF-8"},
	{"search", `{"q":"\ud800"}`, "q: not valid JSON"},
	{"search", `{"q":1}`, "q: must be a string, not a number"},
	{"search", `{"mode":""}`, "mode: must not be empty"},
	{"search", `{"limit":0}`, "limit: must be a whole number from 1 to 1000"},
	{"search", `{"limit":1.5}`, "limit: must be a whole number"},
	{"search", `{"limit":"1"}`, "limit: must be a whole number, not a string"},
	{"search", `{"include":[null]}`, "include[0]: must be a string, not null"},
	{"search", `{"vector":""}`, "vector: must not be empty"},
	{"search", `{"vector":[]}`, "vector: must not be empty"},
	{"search", `{"vector":"AAA="}`, "vector: decodes to 2 bytes"},
	{"search", `{"vector":"!!!!"}`, "vector: is not standard base64"},
	{"search", `{"vector":[1,null]}`, "vector[1]: must be a number, not null"},
	{"search", `{"vector":[1e39]}`, "vector[0]: is beyond the range"},
	{"search", `{"vector":{}}`, "vector: must be a base64 string or an array"},
	{"search", `{"space":{"model":"m"}}`, "space.dimensions: is required"},
	{"search", `{"space":{"dimensions":1}}`, "space.model: is required"},
	{"search", `{"space":{"dims":1}}`, "space.dims: unknown key"},
	{"search", `{"fields":{"n":9223372036854775808}}`, "fields.n: is beyond the range of a signed"},
	{"search", `{"fields":{"n":1e309}}`, "fields.n: is beyond the range of a 64-bit float"},
	{"search", `{"fields":{"n":{"m":[{}]}}}`, "fields.n.m[0]: must be a string, a number or a boolean"},
	{"search", `{"fields":{"n":[1,[]]}}`, "fields.n[1]: must be a string, a number or a boolean, not an array"},
	{"upsert", `{"text":""}`, "source: is required"},
	{"upsert", `{"source":null}`, "source: must be a string, not null"},
	{"upsert", `{"source":"a","revision":""}`, "revision: must not be empty"},
	{"upsert", `{"source":"a","sections":[{"chunks":[]}]}`, "sections[0].id: is required"},
	{"upsert", `{"source":"a","sections":[{"id":"s","chunks":null}]}`, "sections[0].chunks: is required"},
	{"upsert", `{"source":"a","sections":[{"id":"s","chunks":[{}]}]}`, "sections[0].chunks[0].text: is required"},
	{"upsert", `{"source":"a","sections":[{"id":"s","chunks":[{"hash":""}]}]}`, "sections[0].chunks[0].hash: must not be empty"},
	{"upsert", inSection(`"location":[]`), "sections[1].location: must be an object"},
	{"upsert", inSection(`"location":{"a":{"b":1,"b":2}}`), "sections[1].location.a.b: this key appears twice"},
	{"upsert", inSection(`"location":` + nested(30)), "sections[1].location: nests deeper than the limit of 32"},
	{"upsert", inSection(`"location":` + nested(20000)), "sections[1].location: nests deeper than the limit of 32"},
	{"search", `{"scopes":["a"]}`, "scopes: the path names the scope; for several, use POST /v1/_search"},
	{"search", `{"offset":10000}`, "offset: must be a whole number from 0 to 9999"},
	{"search", `{"effort":0}`, "effort: must be 0.1 to 100"},
	{"search", `{"sort":{"field":null}}`, "sort.field: is required"},
	{"joint", `{"q":"a"}`, "scopes: is required"},
	{"upsert", `{"source":"a","origin":{}}`, "origin.language: is required"},
	{"upsert", `{"source":"a","origin":{"record":{"probes":"!"}}}`, "origin.record.probes: must be base64"},
	{"upsert", `{"source":"a","cut_by":{}}`, "cut_by.chunker: is required"},
	{"check", `{"x":1}`, "x: unknown key; the only key here is find"},
	{"promote", ``, "body: is empty"},
	{"token", `{"filter":null}`, "filter: is null, and would hide nothing"},
	{"token", `{"expires_in":86401}`, "expires_in: must be a whole number from 1 to 86400"},
	{"backup", `{"to":"/b","scopes":[]}`, "scopes: must not be empty"},
	{"step", `[]`, "body: is no step of a search"},
	{"delete", `{"source":null,"filter":null}`, "source: is required"},
	{"delete", `{}`, "source: is required"},
	{"known", `{"hashes":null}`, "hashes: is required"},
	{"known", `{"hashes":[""` + strings.Repeat(`,""`, limits.ListItems) + `]}`, "hashes: has more than 100,000 items"},
	{"batch", `{}`, "ops: is required"},
	{"batch", `{"ops":[],"sequence":-1}`, "sequence: must be a whole number"},
	{"batch", `{"ops":[{"put":{}}]}`, "ops[0].put: unknown key"},
	{"batch", `{"ops":[{"upsert":` + inSection(`"location":`+nested(27)) + `}]}`, "ops[0].upsert.sections[1].location: nests deeper"},
}

func TestRefusalStartsWithTheJSONPath(t *testing.T) {
	for _, c := range refusals {
		_, err := decodeFor(c.route, []byte(c.body))
		if !errors.Is(err, core.ErrInvalid) || !strings.HasPrefix(err.Error(), c.message) {
			t.Errorf("%s %.80q: got %.200v, want %q", c.route, c.body, err, c.message)
		}
	}
}

func TestNullIsAbsentButForAnUpsertsSpace(t *testing.T) {
	check.Equal(t, check.Must(Decode[core.Query]([]byte(`{"q":null,"mode":null,"vector":null,"space":null,"limit":null,
		"fields":null,"after":null,"before":null,"include":null}`))), core.Query{})
	check.Equal(t, check.Must(Decode[core.Upsert]([]byte(`{"source":"a","revision":null,"replaces":null,"title":null,"at":null,"fields":{"k":null},
		"space":null,"embedder":null,"text":null,"media_type":null,"chunker":null,"sections":[
		{"id":"s","heading":null,"context":null,"at":null,"location":null,"chunks":[{"text":"","hash":null,"vector":null}]}]}`))),
		core.Upsert{Source: "a", Fields: core.Fields{}, WordsOnly: true, Sections: []core.Section{{ID: "s", Chunks: []core.Chunk{{}}}}})
	check.Equal(t, check.Must(Decode[core.Batch]([]byte(`{"stream":null,"sequence":null,"ops":[{"upsert":null,"delete":{"source":"a","replaces":null}}]}`))),
		core.Batch{Ops: []core.Op{{Delete: &core.Delete{Source: "a"}}}})
}

func TestNullProbesAreAbsent(t *testing.T) {
	u := check.Must(Decode[core.Upsert]([]byte(`{"source":"a","origin":{"language":"english","record":{"probes":null}}}`)))
	check.Equal(t, u.Origin.Record, &core.EmbedderRecord{})
}

func TestAReindexTakesANullPromoteForFalse(t *testing.T) {
	check.Equal(t, check.Must(Decode[core.Reindex]([]byte(`{"promote":null}`))).Promote, new(false))
	check.Equal(t, check.Must(Decode[core.Reindex](nil)).Promote, nil)
}

func TestVectorIsReadInEitherFormAndSentAsBase64(t *testing.T) {
	for _, form := range []string{`"AACAPwAAIMA="`, `"AACAPwAAIMA"`, `"AACAPwAAIMA\u003d"`, `[1, -25e-1]`} {
		q := check.Must(Decode[core.Query]([]byte("\uFEFF" + `{"vector":` + form + `}`)))
		check.Equal(t, q.Vector, core.Vector{1, -2.5})
		check.Equal(t, string(check.Must(MarshalRequest(q))), `{"vector":"AACAPwAAIMA="}`)
	}
}

func TestNumbersAndLocationsKeepTheirSpelling(t *testing.T) {
	const body = `{"source":"a","fields":{"f":[2.0,1e+21,-0.0],"i":[9223372036854775807,-9223372036854775808,9007199254740993]},` +
		`"sections":[{"id":"s","location":{"z":1.50,"a":"\u00e9 \/","n":123456789012345678901234567890},"chunks":[]}]}`
	u := check.Must(Decode[core.Upsert]([]byte(strings.ReplaceAll(body, ":", ": "))))
	check.Equal(t, u.Fields, core.Fields{"f": []any{2.0, 1e21, 0.0}, "i": []any{int64(math.MaxInt64), int64(math.MinInt64), int64(1<<53 + 1)}})
	check.Equal(t, string(check.Must(MarshalRequest(u))), body)
}

func TestNestingOf32IsAccepted(t *testing.T) {
	u := check.Must(Decode[core.Upsert]([]byte(inSection(`"location":` + nested(29)))))
	check.Equal(t, string(u.Sections[1].Location), nested(29))
}

func TestRequestThatJSONCannotCarryIsInvalid(t *testing.T) {
	for want, u := range map[string]core.Upsert{
		"ops[0].upsert.title: ":                {Title: "\xff", WordsOnly: true},
		"ops[0].upsert.fields.n: ":             {Fields: core.Fields{"n": math.NaN()}},
		"ops[0].upsert.sections[0].location: ": {Sections: []core.Section{{Location: []byte("{")}}},
		"space: ":                              {WordsOnly: true, Space: &core.Space{}},
	} {
		_, err := MarshalRequest(core.Batch{Ops: []core.Op{{Upsert: &u}}})
		if !errors.Is(err, core.ErrInvalid) || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

var goWords = regexp.MustCompile(`jsontext|core\.|Go (value|struct|type)|%!|<nil>`)

func FuzzRequests(f *testing.F) {
	for _, c := range refusals {
		f.Add([]byte(c.body[:min(len(c.body), 400)]))
	}
	g := newGenerator(1)
	for range 10 {
		f.Add(check.Must(MarshalRequest(g.upsert())))
		f.Add(check.Must(MarshalRequest(g.query())))
	}
	for _, body := range fullRequests {
		f.Add([]byte(body))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		for route := range requestTypes {
			checkRefusedOrRoundTrips(t, route, body)
		}
	})
}

// Random bytes seldom make another valid value, so this changes whole values and keys.
func TestAChangedRequestIsRefusedOrRoundTrips(t *testing.T) {
	for route, body := range fullRequests {
		check.Must(decodeFor(route, []byte(body)))
		for _, changed := range singleChanges(body) {
			checkRefusedOrRoundTrips(t, route, []byte(changed))
		}
	}
}

func checkRefusedOrRoundTrips(t *testing.T, route string, body []byte) {
	v, err := decodeFor(route, body)
	if err != nil {
		message := err.Error()
		if !errors.Is(err, core.ErrInvalid) || !utf8.ValidString(message) || strings.ContainsAny(message, "\x1b\n") ||
			goWords.MatchString(message) && !goWords.Match(body) {
			t.Fatalf("%s: unfit refusal %q", route, message)
		}
		return
	}
	mayBeEmpty := len(body) == 0 && BodyIsOptional(requestTypes[route])
	if !mayBeEmpty && !jsontext.Value(strings.TrimPrefix(string(body), "\uFEFF")).IsValid() {
		t.Fatalf("%s: accepted what is not JSON", route)
	}
	sent, err := MarshalRequest(v)
	if err != nil {
		// A weight that overflows is infinite. Core refuses it, and JSON cannot carry it.
		check.Equal(t, errors.Is(err, core.ErrInvalid) && strings.Contains(err.Error(), "weights."), true)
		return
	}
	// Bytes are compared, since a vector may hold a NaN.
	check.Equal(t, string(check.Must(MarshalRequest(check.Must(decodeFor(route, sent))))), string(sent))
}

func TestEveryKeyOfARequestIsListedAndTakesNull(t *testing.T) {
	for _, kind := range []reflect.Type{
		reflect.TypeFor[core.Upsert](), reflect.TypeFor[core.Section](), reflect.TypeFor[core.Chunk](), reflect.TypeFor[core.Space](),
		reflect.TypeFor[core.Delete](), reflect.TypeFor[core.Batch](), reflect.TypeFor[core.Op](), reflect.TypeFor[core.Query](),
	} {
		listing := DecodeInto([]byte(`{"?":null}`), reflect.New(kind).Interface())
		listed := strings.Fields(strings.ReplaceAll(listing.Error(), ",", ""))
		for field := range kind.Fields() {
			key, option, _ := strings.Cut(field.Tag.Get("json"), ",")
			err := DecodeInto([]byte(`{"`+key+`":null}`), reflect.New(kind).Interface())
			if key != "-" && !slices.Contains(listed, key) {
				t.Errorf("%v: %q is not in %q", kind, key, listing)
			}
			if said := fmt.Sprint(err); option == "omitzero" && strings.HasPrefix(said, key+": ") || key != "-" && strings.Contains(said, "unknown key") {
				t.Errorf("%v: %s", kind, said)
			}
		}
	}
}
