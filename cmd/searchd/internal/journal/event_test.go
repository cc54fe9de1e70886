package journal_test

import (
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"testing"

	"searchd/cmd/searchd/internal/journal"
	"searchd/cmd/searchd/internal/journal/fakejournal"
	"searchd/core"
	"searchd/internal/testkit/check"
)

var goodEvents = map[string]journal.Event{
	`{"type":"begin","incarnation":"a1"}`:               {Type: journal.Begin, Incarnation: "a1"},
	`{"type":"turn_start","turn":"t"}`:                  {Type: journal.TurnStart, Turn: "t"},
	`{"turn":"t","type":"turn_commit","id":7,"x":{}}`:   {Type: journal.TurnCommit, Turn: "t"},
	`{"type":"turn_abort","turn":"t"}`:                  {Type: journal.TurnAbort, Turn: "t"},
	`{"type":"excise","id":"m"}`:                        {Type: journal.Excise, ID: "m"},
	`{"type":"destroy"}`:                                {Type: journal.Destroy},
	` {"type":"remove"}` + "\n":                         {Type: journal.Remove},
	`{"type":"message","id":"m","text":"","turn":null}`: {Type: journal.Message, ID: "m"},
	`{"type":"message","turn":"t","id":"m","text":"\u00e9","at":"2020","fields":{"n":9007199254740993,"f":1.0,"l":["a",true],"z":null}}`: {
		Type: journal.Message, Turn: "t", ID: "m", Text: "é", At: "2020",
		Fields: core.Fields{"n": int64(9007199254740993), "f": 1.0, "l": []any{"a", true}},
	},
}

var badEvents = map[string]string{
	``: "JSON object", `null`: "JSON object", `["secret"]`: "JSON object", `{"type":"remove"} secret`: "JSON object",
	`{"type":"remove","type":"destroy"}`:                           "no key twice",
	"{\"type\":\"excise\",\"id\":\"\xff\"}":                        "UTF-8",
	`{"Type":"destroy"}`:                                           `"type" is required`,
	`{"type":"secret"}`:                                            `"type" must be`,
	`{"type":"turn_commit"}`:                                       `"turn" is required`,
	`{"type":"excise","id":7}`:                                     `"id" must be a string`,
	`{"type":"message","id":"m","content":"secret"}`:               `"text" is required`,
	`{"type":"message","id":"m","text":"","fields":[]}`:            `"fields" must be an object`,
	`{"type":"message","id":"m","text":"","fields":{"secret":{}}}`: `each of "fields"`,
	`{"type":"message","id":"m","text":"","fields":{"a":[1e999]}}`: `each of "fields"`,
}

func TestEventsDecode(t *testing.T) {
	for line, want := range goodEvents {
		if got, err := journal.Decode([]byte(line)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s gave %+v, %v", line, got, err)
		}
	}
}

func TestBadEventNamesItsFaultAndQuotesNothing(t *testing.T) {
	for line, want := range badEvents {
		_, err := journal.Decode([]byte(line))
		if !errors.Is(err, journal.ErrUndecodable) || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s gave %v", line, err)
		}
	}
}

func FuzzDecodeAgreesWithTheStandardLibrary(f *testing.F) {
	for line := range goodEvents {
		f.Add([]byte(line))
	}
	for line := range badEvents {
		f.Add([]byte(line))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		e, err := journal.Decode(data)
		if err != nil {
			if !errors.Is(err, journal.ErrUndecodable) {
				t.Fatal(err)
			}
			return
		}
		var plain map[string]json.RawMessage
		check.NoError(t, json.Unmarshal(data, &plain))
		for key, got := range map[string]string{"type": string(e.Type), "turn": e.Turn, "id": e.ID, "text": e.Text, "at": e.At, "incarnation": e.Incarnation} {
			var want string
			if got != "" && (json.Unmarshal(plain[key], &want) != nil || got != want) {
				t.Fatalf("%s is %q, want %q", key, got, want)
			}
		}
	})
}

func TestScopeNamesAreEscapedOnlyWhenTheyMust(t *testing.T) {
	for _, c := range [][3]string{
		{"chat-", "a_1", "chat-a_1"}, {"chat-", "_a", "chat-_a"}, {"", "_a", "x--_5fa"},
		{"chat-", "A.b", "chat-x--_41_2eb"}, {"chat-", "x--_41_2eb", "chat-x--x--_5f41_5f2eb"},
		{"", strings.Repeat("a", 128), strings.Repeat("a", 128)},
	} {
		if got := journal.ScopeName(c[0], c[1]); got != c[2] {
			t.Errorf("%q and %q gave %q, want %q", c[0], c[1], got, c[2])
		}
	}
	for _, scope := range []string{"other", "chat-", "chat-x--a", "chat-x--_4", "chat-x--" + strings.Repeat("_", 120)} {
		if name, err := journal.PartitionOf(t.Context(), fakejournal.New(), "chat-", scope); !errors.Is(err, journal.ErrAbsent) {
			t.Errorf("%s gave %q, %v", scope, name, err)
		}
	}
}

func FuzzScopeNamesAreValidAndReversible(f *testing.F) {
	for _, name := range []string{"a", "A", "x--", "%41", "__", "日本語", "\xff", strings.Repeat("a", 129), strings.Repeat("É", 40)} {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		if name == "" {
			return
		}
		j := fakejournal.New()
		j.Append(name)
		j.Append(name + "z")
		for _, prefix := range []string{"", "chat-", strings.Repeat("p", journal.MaxPrefix)} {
			for _, name := range []string{name, name + "z", journal.ScopeName("", name)} {
				j.Append(name)
				scope := journal.ScopeName(prefix, name)
				check.NoError(t, core.CheckScopeName(scope))
				if back := check.Must(journal.PartitionOf(t.Context(), j, prefix, scope)); back != name {
					t.Fatalf("%q became %s, and then %q", name, scope, back)
				}
			}
		}
	})
}
