//! The user's names as identifiers that mean nothing else in any of the languages.

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::str::FromStr;

use fieldsmith_kernel::formula::sheet::Sheet;
use fieldsmith_kernel::{Function, NodeId};

const LONGEST: usize = 40;

/// Keywords of C, C++ and OpenCL, macros in small letters, and what routines use themselves.
const RESERVED: &str = "alignas alignof and and_eq asm auto bitand bitor bool break case catch char class co_await \
    co_return co_yield compl complex concept const const_cast constant consteval constexpr constinit continue decltype \
    default delete do double dynamic_cast else enum errno explicit export extern false float for friend generic global \
    goto half i386 if imaginary inline int kept kernel linux local long math_errhandling mutable namespace new noexcept \
    not not_eq nullptr operator or or_eq pipe private protected public read_only read_write register reinterpret_cast \
    requires restrict return short signed sizeof static static_assert static_cast stderr stdin stdout struct switch \
    template this thread_local throw true try typedef typeid typename typeof union unix unsigned using vec_step virtual \
    void volatile wchar_t while write_only xor xor_eq I complexes reals step truths atan2 fabs fma pow sqrt";

/// Functions and types that the languages declare, which a variable may hide but a routine may not.
const DECLARED: &str = "abs all any barrier clamp clock cross degrees distance div dot exit fract free index length mad \
    main max min mix norm normalize printf radians rotate select shuffle sign time uint ulong inputs outputs rows row \
    in out";

/// What else math.h and complex.h declare, in C, glibc and CUDA. Each also comes with the [`TYPE_SUFFIXES`].
const MATHEMATICAL: &str = "atan2 cabs cacos cacosh canonicalize carg casin casinh catan catanh ccos ccosh cexp cimag \
    clog clog10 conj copysign cospi cpow cproj creal csin csinh csqrt ctan ctanh drem erfcinv erfcx erfinv exp10 exp2 \
    fabs fadd fdim fdiv finite fma fmax fmaximum fmaxmag fmin fminimum fminmag fmod fmul fpclassify frexp fsqrt fsub \
    gamma hypot ilogb isfinite isgreater isgreaterequal isinf isless islessequal islessgreater isnan isnormal \
    issignaling issubnormal isunordered iszero j0 j1 jn ldexp lgamma llogb llrint llround logb lrint lround modf nan \
    nearbyint nextafter nextdown nexttoward nextup normcdf normcdfinv pow rcbrt remainder remquo rhypot rint roundeven \
    rsqrt scalb scalbln scalbn signbit signgam significand sincos sincospi sinpi sqrt tgamma totalorder y0 y1 yn";

const TYPE_SUFFIXES: [&str; 11] = ["", "f", "l", "f32", "f64", "f128", "f32x", "f64x", "_r", "f_r", "l_r"];

const GREEK: &str = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi omicron pi rho varsigma \
    sigma tau upsilon phi chi psi omega";

/// The name of an exported routine, with which those of its helpers begin.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RoutineName(String);

impl RoutineName {
    /// The nearest name to any text, such as the stem of a file.
    pub fn like(text: &str) -> Self {
        let name = identifier(text);
        name.parse().or_else(|_| format!("formulas_{name}").parse()).unwrap_or_default()
    }
}

impl Default for RoutineName {
    fn default() -> Self {
        Self("formulas".into())
    }
}

impl FromStr for RoutineName {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        if identifier(name) != name {
            return Err(format!(
                "use up to {LONGEST} ASCII letters, digits and single `_`, beginning with a letter"
            ));
        }
        if is_reserved(name) || is_declared(name) || name == "fs" {
            return Err("that name has another meaning in C, CUDA or OpenCL".into());
        }
        Ok(Self(name.into()))
    }
}

impl fmt::Display for RoutineName {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

/// The identifiers of a sheet, or of a helper.
#[derive(Default)]
pub(super) struct Names {
    /// Those of the inputs, and of the operations that have a name.
    pub values: HashMap<NodeId, String>,
    pub outputs: Vec<String>,
}

impl Names {
    pub fn new(sheet: &Sheet, routine: &RoutineName) -> Self {
        // For each identifier in use, the last number that told a like one from it.
        let mut taken: HashMap<String, usize> = HashMap::new();
        let mut unique = |name: &str| {
            let mut stem = identifier(name);
            // No helper, type or reserved word ends so.
            let ending =
                if is_reserved(&stem) || stem.starts_with(&format!("{routine}_")) { "_" } else { "" };
            stem += ending;
            let mut name = stem.clone();
            while taken.contains_key(&name) {
                let number = taken.entry(stem.clone()).and_modify(|number| *number += 1).or_insert(1);
                name = format!("{}_{number}{ending}", stem.trim_end_matches('_'));
            }
            taken.insert(name.clone(), 1);
            name
        };
        let mut values: HashMap<_, _> =
            sheet.inputs.iter().map(|port| (port.node, unique(&port.name))).collect();
        let outputs = sheet.outputs.iter().map(|port| unique(&port.name)).collect();
        for (name, node) in sheet.names.iter().filter(|(_, node)| sheet.constant(*node).is_none()) {
            values.entry(*node).or_insert_with(|| unique(name));
        }
        Self { values, outputs }
    }

    /// Identifiers for the values that have none.
    pub fn spare(&self) -> impl Iterator<Item = String> {
        let taken: HashSet<_> = self.values.values().chain(&self.outputs).collect();
        (1..).map(|number| format!("t{number}")).filter(move |name| !taken.contains(name))
    }
}

/// `θ` is `theta`, and `g[t,-1]` is `g_t_m1`.
fn identifier(name: &str) -> String {
    let greek =
        |letter: char, first: char| GREEK.split(' ').nth((letter as usize).checked_sub(first as usize)?);
    let mut spelled = String::new();
    for letter in name.chars().take(2 * LONGEST) {
        match (greek(letter, 'α'), greek(letter, 'Α')) {
            (Some(small), _) => spelled += small,
            (_, Some(capital)) => spelled += &(capital[..1].to_uppercase() + &capital[1..]),
            _ if letter == '-' && spelled.ends_with('_') => spelled.push('m'),
            _ if letter.is_ascii_alphanumeric() => spelled.push(letter),
            _ if spelled.is_empty() || spelled.ends_with('_') => {}
            _ => spelled.push('_'),
        }
    }
    if !spelled.starts_with(|letter: char| letter.is_ascii_alphabetic()) {
        spelled.insert(0, 'v');
    }
    spelled[..spelled.len().min(LONGEST)].trim_end_matches('_').to_owned()
}

fn is_declared(name: &str) -> bool {
    let mut stems = MATHEMATICAL.split(' ').chain(Function::ALL.iter().map(|function| function.name()));
    DECLARED.split(' ').any(|word| word == name)
        || stems.any(|stem| name.strip_prefix(stem).is_some_and(|suffix| TYPE_SUFFIXES.contains(&suffix)))
}

fn is_reserved(name: &str) -> bool {
    let is_function = |name: &str| {
        Function::ALL.iter().any(|function| function.name() == name)
            || RESERVED.split(' ').any(|word| word == name)
    };
    // Headers have too many macros to list: `NAN`, `M_PIl`, `cl_khr_fp64`.
    let is_like_macro = name.bytes().take_while(u8::is_ascii_uppercase).count() >= 3
        || ["M_", "FP_", "CL_", "cl_", "cuda", "fs_", "FS_"].iter().any(|start| name.starts_with(start));
    let is_like_type = name.ends_with("_t") && name.len() > 5;
    is_like_macro || is_like_type || is_function(name) || name.strip_suffix('f').is_some_and(is_function)
}
