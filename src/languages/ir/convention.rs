//! The calling convention that a function or a call names.

#[derive(Clone, Debug, Default, PartialEq, Eq, strum::EnumString, strum::Display)]
pub(crate) enum Convention {
    #[default]
    #[strum(to_string = "ccc", serialize = "spir_func")]
    C,
    #[strum(to_string = "fastcc")]
    Fast,
    #[strum(to_string = "coldcc")]
    Cold,
    #[strum(to_string = "amdgpu_kernel", serialize = "spir_kernel")]
    Kernel,
    #[strum(to_string = "amdgpu_gfx")]
    Gfx,
    #[strum(to_string = "amdgpu_gfx_whole_wave")]
    WholeWave,
    #[strum(to_string = "amdgpu_cs")]
    ComputeShader,
    #[strum(to_string = "amdgpu_cs_chain")]
    Chain,
    #[strum(to_string = "amdgpu_cs_chain_preserve")]
    PreservingChain,
    #[strum(to_string = "amdgpu_ps")]
    PixelShader,
    #[strum(to_string = "amdgpu_vs")]
    VertexShader,
    #[strum(to_string = "amdgpu_gs")]
    GeometryShader,
    #[strum(to_string = "amdgpu_hs")]
    HullShader,
    #[strum(to_string = "amdgpu_es")]
    ExportShader,
    #[strum(to_string = "amdgpu_ls")]
    LocalShader,
    #[strum(default)]
    Other(String),
}

impl Convention {
    /// It is a function that graphics code calls.
    pub fn is_gfx(&self) -> bool {
        matches!(self, Self::Gfx | Self::WholeWave)
    }

    /// A compute shader jumps to such a function, which ends the wave or jumps on.
    pub fn is_chain(&self) -> bool {
        matches!(self, Self::Chain | Self::PreservingChain)
    }

    pub fn is_shader(&self) -> bool {
        !matches!(
            self,
            Self::C
                | Self::Fast
                | Self::Cold
                | Self::Kernel
                | Self::Gfx
                | Self::WholeWave
                | Self::Other(_)
        )
    }
}
