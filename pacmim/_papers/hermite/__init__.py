"""The Hermite estimators of Dudeja and Hsu (2018), and a practical one built from them."""
