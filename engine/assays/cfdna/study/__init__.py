"""The cfDNA paper's evidence on markers, concordance and biology, from a lab's own cohort."""
