package core

import "searchd/internal/limits"

// flatFields joins the keys of nested maps with dots. It keeps nil values, and copies
// nothing unless there is such a map.
func flatFields(fields Fields) (Fields, error) {
	for _, value := range fields {
		if _, nested := nestedFields(value); nested {
			flat := make(Fields, len(fields))
			return flat, flat.addNested("", fields)
		}
	}
	return fields, nil
}

func nestedFields(value any) (Fields, bool) {
	if fields, ok := value.(map[string]any); ok {
		return fields, true
	}
	fields, ok := value.(Fields)
	return fields, ok
}

// addNested goes no deeper once a key is too long, which cleanFields then reports.
func (flat Fields) addNested(prefix string, fields Fields) error {
	for name, value := range fields {
		key := prefix + name
		if nested, ok := nestedFields(value); ok && validFieldName(key) {
			if err := flat.addNested(key+".", nested); err != nil {
				return err
			}
			continue
		}
		if _, taken := flat[key]; taken {
			return invalid("fields", "the key %.80q is given twice, nested and with dots: leave one out", key)
		}
		if len(flat) == limits.ListItems {
			return invalid("fields", "has far more than the limit of %d fields: send fewer", limits.Fields)
		}
		flat[key] = value
	}
	return nil
}
