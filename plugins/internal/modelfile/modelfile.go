// Package modelfile reads the small files of an embedder's model.
package modelfile

import (
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"searchd/plugins/sdk"
)

// Text returns a file without its byte order mark, and whether it exists.
func Text(file string) (string, bool) {
	text, ok := sdk.ModelFile(file)
	return strings.TrimPrefix(text, "\ufeff"), ok
}

// JSON returns a result that does not exist if the file does not.
func JSON(file string) (gjson.Result, error) {
	text, ok := Text(file)
	if ok && !gjson.Valid(text) {
		return gjson.Result{}, fmt.Errorf("%s is not valid JSON", file)
	}
	return gjson.Parse(text), nil
}
