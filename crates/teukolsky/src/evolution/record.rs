//! Rows of tables whose columns have names, on the host and in a trace alike.

/// Declares a struct whose fields, all of one type, are the columns of a table.
macro_rules! record {
    ($(#[$meta:meta])* $name:ident { $($(#[$field_meta:meta])* $field:ident,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug)]
        pub struct $name<T> {
            $($(#[$field_meta])* pub $field: T,)*
        }

        impl<T> $name<T> {
            pub fn from_columns(mut entry: impl FnMut(usize) -> T) -> Self {
                let mut columns = 0..;
                Self { $($field: entry(columns.next().unwrap_or_default()),)* }
            }

            pub fn columns(self) -> [T; [$(stringify!($field)),*].len()] {
                [$(self.$field),*]
            }
        }
    };
}

pub(crate) use record;
