package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// replacements has what to set in place of those options of LanceDB's that searchd takes otherwise.
var replacements = map[string]string{
	"BUCKET":                             "the bucket in the s3:// URL",
	"BUCKET_NAME":                        "the bucket in the s3:// URL",
	"PROXY_CA_CERTIFICATE":               "SEARCH_CA",
	"ALLOW_INVALID_CERTIFICATES":         "SEARCH_CA",
	"PROFILE":                            "AWS_PROFILE",
	"ROLE_ARN":                           "AWS_ROLE_ARN",
	"ROLE_SESSION_NAME":                  "AWS_ROLE_SESSION_NAME",
	"WEB_IDENTITY_TOKEN_FILE":            "AWS_WEB_IDENTITY_TOKEN_FILE",
	"ENDPOINT_URL_STS":                   "AWS_ENDPOINT_URL_STS",
	"METADATA_ENDPOINT":                  "AWS_EC2_METADATA_SERVICE_ENDPOINT",
	"CONTAINER_CREDENTIALS_RELATIVE_URI": "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",
	"CONTAINER_CREDENTIALS_FULL_URI":     "AWS_CONTAINER_CREDENTIALS_FULL_URI",
	"CONTAINER_AUTHORIZATION_TOKEN_FILE": "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE",
}

// IgnoredVariables returns a warning for each variable that looks like a bucket's setting
// but has no effect. environ is as os.Environ returns it. No warning quotes a value.
func (c *Config) IgnoredVariables(environ []string) (warnings []string) {
	left := map[string]string{}
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		if value != "" && (strings.HasPrefix(name, storagePrefix) || strings.HasPrefix(name, backupPrefix)) {
			left[name] = value
		}
	}
	if len(left) == 0 {
		return nil
	}
	var known []string
	for _, s := range c.settings().all() {
		var used, usedValue string
		for _, name := range s.spellings() {
			known = append(known, name)
			for _, form := range []string{name, name + "_FILE"} {
				if value := left[form]; value != "" && used == "" {
					used, usedValue = form, value
				} else if value != "" && value != usedValue {
					warnings = append(warnings, fmt.Sprintf("%s is ignored, since %s is set too; unset one", form, used))
				}
				delete(left, form)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(left)) {
		warnings = append(warnings, fmt.Sprintf("%s is ignored, since searchd has no such setting; %s", name, adviceFor(name, known)))
	}
	return warnings
}

func adviceFor(name string, known []string) string {
	option := strings.TrimPrefix(strings.TrimPrefix(name, storagePrefix), backupPrefix)
	if replacement, ok := replacements[strings.TrimPrefix(option, "AWS_")]; ok {
		return "set " + replacement + " instead"
	}
	for _, candidate := range known {
		if editDistance(name, strings.ToLower(candidate)) <= 2 {
			return "the nearest is " + candidate
		}
	}
	return "unset it"
}
