//! The layout that the formatter chooses. The binary's tests hold it to its invariants on random models.

use staunch_stark::format;
use staunch_stark::limits::MAX_DEPTH;

/// In both texts of a case, `…` stands for a name of 50 characters.
fn assert_formats(cases: &[(&str, &str)]) {
    for case in cases {
        let [text, expected] = [case.0, case.1].map(|text| text.replace('…', &"x".repeat(50)));
        assert_eq!([format(&text), format(&expected)], [Ok(expected.clone()), Ok(expected)]);
    }
}

#[test]
fn spacing_is_normalised() {
    assert_formats(&[
        ("\n", ""),
        (
            "const A=-2^x<-1?T[0]:!b;type T=a|b;\n\n\n\npenalty p=f( )",
            "const A = -2^x < -1 ? T[0] : !b;\ntype T = a | b;\n\npenalty p = f();\n",
        ),
        (
            "global variables{int a range[0,1]=0;}environment{\n}",
            "global variables { int a range [0, 1] = 0; }\nenvironment {}\n",
        ),
        (
            "perturbation p=[let d=R in when c x<-d,y<-1] @ 0;",
            "perturbation p = [let d = R in when c x <- d, y <- 1]@0;\n",
        ),
        ("perturbation p=(nil @ 1) ^ 2 ; q ^ *;", "perturbation p = (nil@1)^2; q^*;\n"),
        (
            r"distance d=0.5*\G [0,1]<>p+0.5*min(<p,>p)<=1;",
            "distance d = 0.5 * \\G[0, 1] <> p + 0.5 * min(< p, > p) <= 1;\n",
        ),
        (r"formula f=! \D [d,p]<=1\U [0,1]g->true;", "formula f = !\\D[d, p] <= 1 \\U[0, 1] g -> true;\n"),
        ("/* a\r\nb\nc */\n", "/* a\r\nb\r\nc */\r\n"),
        ("\u{feff}const A=1;\r\nconst B=2;", "\u{feff}const A = 1;\r\nconst B = 2;\r\n"),
    ]);
}

#[test]
fn a_line_end_after_a_brace_keeps_its_block_open() {
    assert_formats(&[
        (
            "component C{\nvariables{}controller{state S{2#step S;}}init S||S}",
            "component C {\n  variables {}\n  controller { state S { 2 # step S; } }\n  init S || S\n}\n",
        ),
        (
            "environment{if(a){b'=1;}else{\nb'=2;}}",
            "environment {\n  if (a) {\n    b' = 1;\n  } else {\n    b' = 2;\n  }\n}\n",
        ),
        (
            "function f(int a){let b=a in\nif(b)return 1;\nelse if(a)\nreturn 2;else return 3;}",
            "function f(int a) {\n  let b = a in\n  if (b) return 1;\n  else if (a)\n    return 2;\n  else return 3;\n}\n",
        ),
        ("environment{let a=1 and\nb=2 in{c'=a;}}", "environment {\n  let a = 1\n  and b = 2\n  in { c' = a; }\n}\n"),
    ]);
}

#[test]
fn what_does_not_fit_breaks_after_its_loosest_operators() {
    assert_formats(&[
        ("const A = 2 * … - … // 3;", "const A = 2 * … -\n  … // 3;\n"),
        ("const A = a + … + … + b;", "const A = a + … +\n  … + b;\n"),
        ("const A = a && … && …;", "const A = a &&\n  … &&\n  …;\n"),
        ("const A = … // …;", "const A = … //\n  …;\n"),
        ("const A = a ? … : b ? … : c;", "const A = a ? … :\n  b ? … :\n  c;\n"),
        ("const A = f(…, …);", "const A = f(\n  …,\n  …\n);\n"),
        ("const A = [1, …, 2, …,\n3, 4];", "const A = [\n  1, …, 2,\n  …,\n  3, 4\n];\n"),
        ("perturbation p = [a <- …, b <- …]@0;", "perturbation p = [\n  a <- …,\n  b <- …\n]@0;\n"),
    ]);
}

#[test]
fn a_comment_never_becomes_a_division() {
    assert_formats(&[
        ("const A = a\n// b\n+ c;", "const A = a\n  // b\n  + c;\n"),
        ("const A = a + // b\nc;", "const A = a +  // b\n  c;\n"),
        ("penalty p = a\n// b", "penalty p = a;\n// b\n"),
        ("penalty p = a /* b */ // c", "penalty p = a /* b */ // c;\n"),
        ("environment { if (a) // b\nc' = 1; }", "environment {\n  if (a)  // b\n    c' = 1;\n}\n"),
    ]);
}

#[test]
fn comments_stay_with_their_code_and_are_aligned() {
    assert_formats(&[
        (
            "param A=1;//a\nparam LONGER=2;\nparam BC=3;/* b */\n\nparam D=4;//d",
            "param A = 1;   //a\nparam LONGER = 2;\nparam BC = 3;  /* b */\n\nparam D = 4;  //d\n",
        ),
        ("/* a\n   b */\nconst A=f(/* c */1/* d */);", "/* a\n   b */\nconst A = f(/* c */ 1 /* d */);\n"),
        ("environment{/* a */}variables{//b\n}", "environment { /* a */ }\nvariables {  //b\n}\n"),
    ]);
}

#[test]
fn a_model_that_does_not_parse_gives_its_errors() {
    assert_eq!(format("const A = 1").unwrap_err()[0].code, Some("K0001"));
}

#[test]
fn depth_is_safe_up_to_the_limit() {
    let depth = MAX_DEPTH as usize - 5;
    for text in [
        format!("const A={}1{};", "(".repeat(depth), ")".repeat(depth)),
        format!("environment{{{}{{}}}}", "if(a){}else ".repeat(depth)),
    ] {
        assert_eq!(format(&text).unwrap().replace([' ', '\n'], ""), text.replace(' ', ""));
    }
}
