//! This uses what the reader of a new project does not. Its twins in other languages do the same.

use searchd_sdk::{http, InputFile, Result, PAGES};

searchd_sdk::reader!(read);

fn post(f: &mut InputFile, url: &str) -> Result {
    http::sleep(std::time::Duration::ZERO);
    let mut request = http::Request::open("POST", url, Some(f.size()), &[("Language", "en")]);
    let sent = std::io::copy(&mut f.open(), &mut request);
    if request.status()? != 200 {
        return Err(request.header("Reason").unwrap_or_default().into());
    }
    sent?;
    f.text(&std::io::read_to_string(request)?);
    Ok(())
}

fn read(f: &mut InputFile) -> Result {
    let mut content = vec![0; f.size() as usize];
    f.read_at(&mut content, 0);
    let text = &String::from_utf8_lossy(&content);
    if text.starts_with("post") {
        return post(f, &f.option("url").unwrap_or_default());
    }
    f.note(text);
    f.document("a");
    f.set_media_type(PAGES);
    f.set_title(text);
    f.set_at("2026-03-01");
    f.set_field("text", text);
    f.set_field_json("seen", "true");
    f.heading(0, text);
    f.paragraph(text);
    f.page_break();
    f.heading(9, text);
    f.attachment("copy.bin", &content);
    Ok(())
}
