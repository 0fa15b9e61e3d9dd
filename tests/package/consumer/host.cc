// Links only the plugin, which must link all of linebloom's dependencies.
bool verify_filter_in_plugin();

int main() { return verify_filter_in_plugin() ? 0 : 1; }
