package wire

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"searchd/core"
)

// marshalSettingsChange writes null for each setting that is to be unset.
func marshalSettingsChange(enc *jsontext.Encoder, c core.SettingsChange) error {
	keys := map[string]any{}
	put := func(key string, value any, set, unset bool) {
		if set {
			keys[key] = value
		} else if unset {
			keys[key] = nil
		}
	}
	put("searchable", c.Searchable, c.Searchable != nil, c.UnsetSearchable)
	put("synonyms", c.Synonyms, c.Synonyms != nil, c.UnsetSynonyms)
	put("fusion", c.Fusion, c.Fusion != "", c.UnsetFusion)
	put("weights", c.Weights, c.Weights != nil, c.UnsetWeights)
	put("language", c.Language, c.Language != "", c.UnsetLanguage)
	return json.MarshalEncode(enc, keys)
}
