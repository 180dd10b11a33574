//! Titles and names stay text, in every file and on the terminal.

use std::fs;
use std::path::Path;
use std::process::Command;

use fieldsmith_device::DeviceError;
use fieldsmith_device::testing::available;
use fieldsmith_formats::write_npy;
use serde_json::json;

use crate::{Finished, SMALL_CASE, Workspace};

/// Markup, a spreadsheet's formula, a path and C, on one line.
const NAME: &str = "=1;@2, \"><marquee a='&amp;]]> ../../é𝛑 */ #error \\";
/// A Gmsh or MAKEGRID file has no way to escape a quote or a space.
const WORD: &str = "=1;@2<marquee>&../é";
const FOLDER: &str = "mes données & <i>\\ here";

const POISSON: &str = "solver = 'poisson'
source = 'double * θ'
conductivity = 'ones é & <i>.NPY'
definitions = { double = 2, 'θ' = 'x' }
grid = { x = [0, 1], z = [0, 1], cells = [8, 8] }";

const CONDUCTIVITY: &str = "solver = 'conductivity'
axes = 'x'
image = { file = 'ones é & <i>.NPY', labels = { 1 = 1 } }";

const CONVECTION: &str = "solver = 'convection'
rayleigh = 100
duration = 0.01
grid = { x = [0, 1], z = [0, 1], cells = [8, 8] }
output.snapshots = 1";

const SOLID: &str = "solver = 'solid'
steps = 1
mesh = 'mesh é.msh'
materials.$WORD = { energy = 'double*(I1 - 3 - 2*log(J)) + θ*log(J)^2', parameters = { double = 1, 'θ' = 2 } }
points.$LINES = [0, 0, 1]
constraints = [{ group = $WORD, where = 'z < 0.5', name = $LINES, displacement = { x = 0, y = 0, z = 0 } }]
loads = [{ group = $WORD, body_force = [0, 0, 0.01] }]";

const MESH: &str = "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$PhysicalNames\n1\n3 1 \"$WORD\"\n$EndPhysicalNames
$Nodes\n4\n1 0 0 0\n2 1 0 0\n3 0 1 0\n4 0 0 1\n$EndNodes\n$Elements\n1\n1 4 2 1 1 1 2 3 4\n$EndElements\n";

const FIELD_LINES: &str = "solver = 'fieldlines'
coils = 'coils.é <i>'
field.points = [[0.1, 0.2, 0.3]]";

const COILS: &str =
    "periods 1\nbegin filament\nmirror NIL\n1 0 0 1\n0 1 0 1\n-1 0 0 1\n1 0 0 0 1 $WORD\nend\n";

#[test]
fn awkward_names_stay_text_in_every_solver() {
    let lines = format!("\t{NAME}\n\u{1b}[2J-3");
    let wave =
        SMALL_CASE.replace("\"metal\"", "$LINES").replace(".metal", ".$LINES").replace("\"far\"", "$NAME");
    let wave = format!("output = {{ snapshots = 1, traces = ['npz', 'mat', 'segy'] }}\n{wave}");
    let teukolsky = include_str!("../cases/pulse.toml").replace("200", "20");
    let workspace = Workspace::new();
    let beside = |name: &str| workspace.path(FOLDER).join(name);
    fs::create_dir(beside("")).unwrap();
    fs::write(beside("mesh é.msh"), MESH.replace("$WORD", WORD)).unwrap();
    fs::write(beside("coils.é <i>"), COILS.replace("$WORD", WORD)).unwrap();
    write_npy(fs::File::create(beside("ones é & <i>.NPY")).unwrap(), &[8, 8], &[1u8; 64]).unwrap();

    let (file, mut folders) = (format!("{FOLDER}/..\u{1b}[2J<i>{}.TOML", "é".repeat(118)), Vec::new());
    for case in [&wave, POISSON, CONDUCTIVITY, CONVECTION, SOLID, FIELD_LINES, &teukolsky] {
        let names = [("$NAME", NAME), ("$WORD", WORD), ("$LINES", &lines)];
        let named = |text: String, (mark, name): (&str, &str)| text.replace(mark, &json!(name).to_string());
        fs::write(workspace.path(&file), names.into_iter().fold(format!("title = $LINES\n{case}"), named))
            .unwrap();
        let Finished { stdout, stderr, .. } = workspace
            .fieldsmith(&["run", &file, "--device", "cpu", "--quiet", "--emit-source", "source"])
            .succeeds();
        assert!(!stdout.contains('\u{1b}') && !stderr.contains('\u{1b}'), "{stdout}{stderr}");
        let folder = stdout.trim_end().to_owned();
        assert_eq!(Path::new(&folder).parent(), Some("results".as_ref()));

        // The filled case finds its files from anywhere, and a check shows the names on the terminal.
        let again = ["check", &format!("{folder}/case.toml"), "--device", "cpu", "--out", "again", "--force"];
        assert!(!workspace.fieldsmith(&again).succeeds().stdout.contains(['\u{1b}', '\t']));
        assert_eq!(workspace.text("again/case.toml"), workspace.text(&format!("{folder}/case.toml")));
        folders.push(folder);
    }
    assert_eq!(workspace.summary(&folders[0])["results"]["receivers"], json!([NAME]));
    assert!(workspace.summary(&folders[4])["results"]["points"][&lines]["displacement"].is_array());
    for entry in fs::read_dir(workspace.path("source")).unwrap() {
        let source = fs::read_to_string(entry.unwrap().path()).unwrap();
        assert!(!source.contains("marquee") && !source.contains('θ'), "{source}");
    }

    let python =
        |arguments: &[&str]| Command::new("python3").args(arguments).current_dir(workspace.path("")).output();
    let is_new = python(&["-c", "import tomllib"]).is_ok_and(|output| output.status.success());
    let missing = DeviceError::Unavailable("`python3` must be 3.11 or later".to_owned());
    if available("python", is_new.then_some(()).ok_or(missing)).is_some() {
        let title = json!(lines).to_string();
        let arguments =
            ["-c", include_str!("names.py"), &title].into_iter().chain(folders.iter().map(String::as_str));
        Finished::from(python(&Vec::from_iter(arguments)).unwrap()).succeeds();
    }
}
