package wire

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"searchd/cmd/searchd/internal/wire/olddecoder"
	"searchd/core"
)

func untyped[T any](decode func([]byte) (T, error)) func([]byte) (any, error) {
	return func(body []byte) (any, error) { return decode(body) }
}

// oldAndNew has both decoders of every type of request.
var oldAndNew = map[string][2]func([]byte) (any, error){
	"upsert":  {untyped(olddecoder.DecodeUpsert), untyped(Decode[core.Upsert])},
	"delete":  {untyped(olddecoder.DecodeDelete), untyped(Decode[core.Delete])},
	"batch":   {untyped(olddecoder.DecodeBatch), untyped(Decode[core.Batch])},
	"search":  {untyped(olddecoder.DecodeQuery), untyped(Decode[core.Query])},
	"joint":   {untyped(olddecoder.DecodeJointQuery), untyped(Decode[core.JointQuery])},
	"check":   {untyped(olddecoder.DecodeCheck), untyped(Decode[core.Check])},
	"ref":     {untyped(olddecoder.DecodeNewRef), untyped(Decode[core.NewRef])},
	"promote": {untyped(olddecoder.DecodePromote), untyped(Decode[core.Promote])},
	"reindex": {untyped(olddecoder.DecodeReindex), untyped(Decode[core.Reindex])},
	"filter":  {untyped(olddecoder.DecodeFilter), untyped(Decode[core.Filter])},
	"known": {func(body []byte) (any, error) {
		hashes, err := olddecoder.DecodeHashes(body)
		return Hashes{hashes}, err
	}, untyped(Decode[Hashes])},
	"token": {func(body []byte) (any, error) {
		token, err := olddecoder.DecodeNewToken(body)
		return NewToken(token), err
	}, untyped(Decode[NewToken])},
	"backup": {func(body []byte) (any, error) {
		b, err := olddecoder.DecodeBackup(body)
		return Backup{To: b.To, Scopes: b.Scopes, Verify: b.Verify, Bucket: Bucket(b.Bucket)}, err
	}, untyped(Decode[Backup])},
	"step": {func(body []byte) (any, error) {
		q, step, err := olddecoder.DecodeStep(body)
		return Step[core.JointQuery]{q, step}, err
	}, untyped(Decode[Step[core.JointQuery]])},
}

var nullProbes = regexp.MustCompile(`"probes"\s*:\s*null`)

var knownKeys = regexp.MustCompile(`unknown key; the (?:keys here are|only key here is) (.*)$`)

// normalMessage leaves out the two differences that are meant: the order and the
// punctuation of a list of known keys, and the words for a backup of no scopes.
func normalMessage(err error) string {
	message := strings.Replace(fmt.Sprint(err), "is empty; name a scope, or leave the key out for all", "must not be empty; give a value or leave the key out", 1)
	at := knownKeys.FindStringSubmatchIndex(message)
	if at == nil {
		return message
	}
	keys := strings.Fields(strings.NewReplacer(",", "", " and ", " ").Replace(message[at[2]:]))
	return fmt.Sprint(message[:at[0]], slices.Sorted(slices.Values(keys)))
}

func compareDecoders(t *testing.T, body []byte) {
	for route, pair := range oldAndNew {
		want, wantErr := pair[0](body)
		got, err := pair[1](body)
		if fmt.Sprint(err) != fmt.Sprint(wantErr) && normalMessage(err) != normalMessage(wantErr) {
			t.Fatalf("%s %s:\ngot  %v\nwant %v", route, body, err, wantErr)
		}
		// Probes that are null were read as empty, and are now nil. Core counts only their length.
		if err != nil || reflect.DeepEqual(got, want) || nullProbes.Match(body) && string(must(MarshalRequest(got))) == string(must(MarshalRequest(want))) {
			continue
		}
		// A vector that holds a NaN is unequal to itself.
		sent := must(MarshalRequest(got))
		again, _ := pair[0](body)
		if reflect.DeepEqual(again, want) || string(sent) != string(must(MarshalRequest(want))) {
			t.Fatalf("%s %s:\ngot  %#v\nwant %#v", route, body, got, want)
		}
	}
}

func FuzzOldDecoderAgrees(f *testing.F) {
	for _, c := range refusals {
		f.Add([]byte(c.body[:min(len(c.body), 400)]))
	}
	for _, body := range fullRequests {
		f.Add([]byte(body))
	}
	f.Fuzz(compareDecoders)
}

// Random bytes seldom make another valid value, so this swaps whole values and keys.
func TestOldDecoderAgreesOnChangedValues(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for _, body := range fullRequests {
		for _, changed := range singleChanges(body) {
			compareDecoders(t, []byte(changed))
			if random.IntN(40) == 0 {
				twice := singleChanges(changed)
				for range min(len(twice), 40) {
					compareDecoders(t, []byte(twice[random.IntN(len(twice))]))
				}
			}
		}
	}
}

func BenchmarkOldDecoder(b *testing.B) {
	for name, c := range benchmarkBodies() {
		if c.route == "search" {
			b.Run(name+"/into", func(b *testing.B) {
				b.ReportAllocs()
				var q core.Query
				for b.Loop() {
					q = core.Query{}
					must(0, DecodeInto(c.body, &q))
				}
			})
			b.Run(name+"/oldbare", func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					must(olddecoder.DecodeQuery(c.body))
				}
			})
			continue
		}
		for i, which := range []string{"old", "new"} {
			b.Run(name+"/"+which, func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					must(oldAndNew[c.route][i](c.body))
				}
			})
		}
	}
}
