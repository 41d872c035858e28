"""Results as text, HTML, JUnit XML and figures."""
