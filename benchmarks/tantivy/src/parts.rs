//! An identifier's parts, by the rules of core/internal/analysis/identifiers.go.

/// Appends each part with its position in the word, and returns how many positions the word takes.
pub fn split<'a>(word: &'a str, parts: &mut Vec<(&'a str, usize)>) -> usize {
    if word.len() > 128
        || !word.starts_with('_') && word.bytes().skip(1).all(|b| b.is_ascii_lowercase())
    {
        return 1;
    }
    let mut last = ' ';
    let separates = |c: char| {
        let found = c == '_' || (c == '.' || c == ':') && !last.is_numeric();
        last = c;
        found
    };
    let mut positions = 0;
    for mut piece in word.split(separates).filter(|piece| !piece.is_empty()) {
        let mut add = |part: &'a str| {
            if part.len() < word.len() && part.chars().filter(|c| c.is_alphanumeric()).count() >= 2
            {
                parts.push((part, positions));
            }
        };
        if first_hump(piece) < piece.len() {
            add(piece);
        }
        while !piece.is_empty() {
            let hump;
            (hump, piece) = piece.split_at(first_hump(piece));
            add(hump);
            if let (true, Some((second, _))) =
                (starts_version(hump), hump.match_indices('.').nth(1))
            {
                add(&hump[..second]);
            }
        }
        positions += 1;
    }
    positions.max(1)
}

fn first_hump(piece: &str) -> usize {
    let mut last = ' ';
    for (i, c) in piece.char_indices() {
        let small = piece[i..]
            .chars()
            .skip(1)
            .take(2)
            .filter(|c| c.is_lowercase())
            .count()
            == 2;
        if c.is_uppercase() && (last.is_lowercase() || small && last.is_alphanumeric())
            || last.is_alphabetic() && starts_version(&piece[i..])
        {
            return i;
        }
        last = c;
    }
    piece.len()
}

fn starts_version(text: &str) -> bool {
    let rest = text.trim_start_matches(|c: char| c.is_ascii_digit());
    rest.len() < text.len() && rest.starts_with('.')
}
