/// Gives an enum the array `ALL` and the method `as_str`. It must derive strum's `VariantArray` and
/// `IntoStaticStr`, and be `Copy`.
#[macro_export]
macro_rules! list_variants {
    ($type:ty) => {
        impl $type {
            /// In the order in which they are declared.
            pub const ALL: [Self; <Self as strum::VariantArray>::VARIANTS.len()] =
                *<Self as strum::VariantArray>::VARIANTS.first_chunk().unwrap();

            pub fn as_str(self) -> &'static str {
                self.into()
            }
        }
    };
}
