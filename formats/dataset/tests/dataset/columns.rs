//! Which columns the files of a dataset have.

use crate::support::*;

#[test]
fn a_header_is_matched_by_name_in_every_file() {
    for (extension, separator) in [("csv", ","), ("tsv", "\t")] {
        let folder = Folder::new();
        folder.put(&format!("t/1.{extension}"), "a,b\n1,2\n".replace(',', separator));
        folder.put(&format!("t/2.{extension}"), "B,a\n4,3\n".replace(',', separator));
        let found = rows(&folder.open("t", plain()).unwrap()).unwrap();
        assert_eq!(found, [r#"{"a":"1","b":"2"}"#, r#"{"a":"3","b":"4"}"#]);
    }
}

#[test]
fn columns_that_have_grown_are_joined_with_nulls() {
    for extension in ["parquet", "arrow", "csv", "json"] {
        let folder = Folder::new();
        for (name, row) in [("1", r#"{"a":"x"}"#), ("2", r#"{"b":"y","a":"z"}"#)] {
            folder.put("row.json", row);
            folder
                .write(
                    &folder.open("row.json", plain()).unwrap(),
                    &format!("t/{name}.{extension}"),
                    None,
                )
                .unwrap();
        }
        let found = rows(&folder.open("t", plain()).unwrap()).unwrap();
        assert_eq!(found, [r#"{"a":"x","b":null}"#, r#"{"a":"z","b":"y"}"#], "{extension}");
    }
}

#[test]
fn files_that_have_columns_of_their_own_are_refused() {
    let folder = Folder::new();
    folder.put("t/1.csv", "a,b\nx,y\n");
    assert!(folder.read("t/2.csv", "a,c\nx,y\n", plain()).is_ok());
    assert_fails(rows(&folder.open("t", plain()).unwrap()), "it has the columns a, c");
}

#[test]
fn a_header_that_partly_matches_the_schema_moves_no_value() {
    let mut options = with_schema("a string, b string");
    assert!(Folder::new().read("a.csv", "b,x\n1,2\n", options.clone()).is_err());
    options.decoding.has_header = Some(true);
    assert_fails(Folder::new().read("a.csv", "b,x\n1,2\n", options), "'x'");
}

#[test]
fn a_schema_takes_a_trailing_separator_and_names_what_it_cannot_take() {
    let read = |text: &str| Folder::new().read("a.csv", text, with_schema("a int, b int"));
    for text in ["a,b,\n1,2,\n", "1,2,\n", "a,b\n1,2,\n", "b,a\r\n2,1"] {
        assert_eq!(read(text).unwrap(), [r#"{"a":1,"b":2}"#], "{text}");
    }
    assert_fails(read("Sales in 2024\na,b\n1,2\n"), "title");
    assert_fails(read("Sales,\n,\na,b\n1,2\n"), "title");
    assert_fails(read("a,b,c\n1,2,3\n"), "a column 'c' that the table lacks");
}

#[test]
fn the_folders_of_table_formats_are_refused_by_name() {
    let marks = [
        ("_delta_log/0.json", "Delta"),
        (".hoodie/hoodie.properties", "Hudi"),
        ("metadata/v1.metadata.json", "Iceberg"),
    ];
    for (mark, name) in marks {
        let folder = Folder::new();
        folder.put(&format!("t/{mark}"), "{}");
        folder.put("t/day=1/a.csv", "a\nx\n");
        assert_fails(folder.open("t", plain()), name);
        assert_fails(folder.open("t/day=1", plain()), name);
    }
}

#[test]
fn a_header_may_spell_the_declared_names_as_people_do() {
    let options = with_schema("user_name string, home_city string");
    let found = Folder::new().read("a.csv", "HomeCity,User Name\nYork,Ada\n", options).unwrap();
    assert_eq!(found, [r#"{"user_name":"Ada","home_city":"York"}"#]);
}

#[test]
fn csv_refuses_a_column_that_it_would_lose() {
    let folder = Folder::new();
    folder.put("a.json", r#"{"a":"x","":null}"#);
    assert_fails(folder.write(&folder.open("a.json", plain()).unwrap(), "a.csv", None), "no name");
}
