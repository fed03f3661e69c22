"""Human evaluation: blind sheets for raters, and what their answers say."""
